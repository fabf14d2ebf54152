package docker

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"

	"github.com/zkhavoc/zkhavoc/internal/ensemble"
	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

// Ports within the proxy's network namespace.
const (
	proxyPort     = "8474"
	documentsPort = "9200"
	firstPort     = 2181
)

// site implements ensemble.Site and ensemble.DocumentSite.
type site struct {
	engine  engine
	options Options
	fail    func(error)

	zookeeperImage   string
	proxy, documents *attached
	endpoint         proxy.Endpoint
}

func open(ctx context.Context, options Options, fail func(error)) (ensemble.Site, error) {
	e, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &site{engine: e, options: options, fail: fail, endpoint: proxy.Endpoint{Key: rand.Text()}}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *site) start(ctx context.Context) error {
	zookeeper, err := s.engine.provide(ctx, s.options.zookeeperImage(), s.options.logger())
	if err != nil {
		return err
	}
	s.zookeeperImage = zookeeper.ID
	proxyImage, err := s.engine.provide(ctx, s.options.proxyImage(), s.options.logger())
	if err != nil {
		return err
	}
	s.options.logger().Info("starting containers")
	s.proxy, err = s.engine.launch(ctx, "proxy", testcontainers.ContainerRequest{
		Image: proxyImage.ID, Cmd: []string{"-listen", ":" + proxyPort}, ExposedPorts: []string{proxyPort + "/tcp"},
		Env: map[string]string{proxy.KeyVariable: s.endpoint.Key},
	}, func(h *container.HostConfig) {
		h.PortBindings = network.PortMap{network.MustParsePort(proxyPort + "/tcp"): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
	})
	if err != nil {
		return err
	}
	listening := s.watch("the proxy", s.proxy)
	select {
	case <-listening:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	port, err := s.proxy.MappedPort(ctx, proxyPort+"/tcp")
	if err != nil {
		return fmt.Errorf("finding the proxy's port: %w", err)
	}
	s.endpoint.Addr = net.JoinHostPort("127.0.0.1", port.Port())
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.endpoint.Addr)
	if err != nil {
		return fmt.Errorf("the proxy's port is not on this host's loopback (%w); run zkhavoc where Docker runs, or use --backend local", err)
	}
	return conn.Close()
}

// watch fails the site when a container ends. The channel is closed at its first
// line of output, or at its end.
func (s *site) watch(name string, c *attached) <-chan struct{} {
	const tailLines = 8
	spoke := make(chan struct{})
	go func() {
		var tail []string
		lines := bufio.NewReader(c)
		for err := error(nil); err == nil; {
			var line string
			if line, err = lines.ReadString('\n'); tail == nil {
				close(spoke)
			}
			tail = append(tail[max(0, len(tail)-tailLines):], line)
		}
		s.fail(fmt.Errorf("%s vanished, though no fault asked for it; its log ends:\n\t%s", name, strings.TrimSpace(strings.Join(tail, "\t"))))
	}()
	return spoke
}

func (s *site) Proxy() proxy.Endpoint { return s.endpoint }
func (s *site) FirstPort() int        { return firstPort }

func (s *site) joinProxy(h *container.HostConfig) {
	h.NetworkMode = container.NetworkMode("container:" + s.proxy.GetContainerID())
}

func (s *site) Shell(ctx context.Context, name, script string) (ensemble.Shell, error) {
	c, err := s.engine.launch(ctx, name, testcontainers.ContainerRequest{
		Image:      s.zookeeperImage,
		Entrypoint: []string{"/bin/sh", "-c"},
		Cmd:        []string{`set -- "$ZOOKEEPER_HOME"` + "\n" + script, name},
		Env:        map[string]string{"TMPDIR": "/zkhavoc"},
		Tmpfs:      map[string]string{"/zkhavoc": "mode=1777"},
	}, s.joinProxy)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// tether runs its arguments until they exit or its input closes. It goes through
// env because some shells drop variables whose names have dots.
const tether = `trap 'exit 1' TERM; { env "$@"; kill $$; } & read -r _`

func (s *site) StartDocuments(ctx context.Context) (string, error) {
	image, err := s.engine.provide(ctx, image{name: s.options.OpenSearchImage}, s.options.logger())
	if err != nil {
		return "", err
	}
	s.options.logger().Info("starting the document store", "image", s.options.OpenSearchImage)
	env := []string{"DISABLE_INSTALL_DEMO_CONFIG=true", "DISABLE_SECURITY_PLUGIN=true", "OPENSEARCH_JAVA_OPTS=-Xms512m -Xmx512m"}
	if strings.Contains(s.options.OpenSearchImage, "elasticsearch") {
		env = []string{"xpack.security.enabled=false", "ES_JAVA_OPTS=-Xms512m -Xmx512m"}
	}
	s.documents, err = s.engine.launch(ctx, "docstore", testcontainers.ContainerRequest{
		Image:      image.ID,
		Entrypoint: []string{"/bin/sh", "-c", tether, "docstore"},
		Cmd:        slices.Concat(env, []string{"discovery.type=single-node"}, image.Config.Entrypoint, image.Config.Cmd),
	}, s.joinProxy)
	if err != nil {
		return "", err
	}
	s.watch("the document store", s.documents)
	return net.JoinHostPort("127.0.0.1", documentsPort), nil
}

func (s *site) Close() error {
	var errs []error
	for _, c := range []*attached{s.documents, s.proxy} {
		if c != nil {
			errs = append(errs, c.Close())
		}
	}
	return errors.Join(append(errs, s.engine.Close())...)
}
