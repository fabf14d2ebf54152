package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

const (
	// sourceLabel is set by images.sh to a digest of what went into an image.
	sourceLabel = "zkhavoc.source"
	buildAdvice = "run `make images` in a checkout of this version of zkhavoc"
)

var (
	errMissing = errors.New("is missing")
	errStale   = errors.New("was built from another version of zkhavoc")
)

// image is an image that the backend needs.
type image struct {
	name string
	// target is the argument that makes images.sh build it, if it is one of ours.
	target string
	// source, if set, is the value that its sourceLabel must have.
	source string
}

func (o Options) zookeeperImage() image {
	if o.Image != "" {
		return image{name: o.Image}
	}
	return image{name: "zkhavoc-zookeeper", target: "zookeeper"}
}

func (o Options) proxyImage() image {
	if o.ProxyImage != "" {
		return image{name: o.ProxyImage, source: proxy.Fingerprint()}
	}
	return image{name: "zkhavoc-proxy", target: "proxy", source: proxy.Fingerprint()}
}

// CheckImages reports which of the default images are missing or stale, and what to do.
func CheckImages(ctx context.Context) error {
	e, err := connect(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	_, zookeeperErr := e.inspect(ctx, Options{}.zookeeperImage())
	_, proxyErr := e.inspect(ctx, Options{}.proxyImage())
	if err := errors.Join(zookeeperErr, proxyErr); err != nil {
		return fmt.Errorf("%w; %s", err, buildAdvice)
	}
	return nil
}

func (e engine) inspect(ctx context.Context, want image) (client.ImageInspectResult, error) {
	found, err := e.Client().ImageInspect(ctx, want.name)
	switch {
	case errdefs.IsNotFound(err):
		err = errMissing
	case err != nil:
		err = fmt.Errorf("cannot be inspected: %w", err)
	case want.source != "" && found.Config.Labels[sourceLabel] != want.source:
		err = errStale
	default:
		return found, nil
	}
	return found, fmt.Errorf("the image %s %w", want.name, err)
}

// provide builds or pulls an image if need be. Containers are then made from its
// ID, which no rebuild can change and no registry is asked for.
func (e engine) provide(ctx context.Context, want image, log *slog.Logger) (client.ImageInspectResult, error) {
	found, err := e.inspect(ctx, want)
	missing, stale := errors.Is(err, errMissing), errors.Is(err, errStale)
	if missing && want.target == "" {
		log.Info("pulling an image", "image", want.name)
		if err := e.PullImage(ctx, want.name); err != nil {
			return found, fmt.Errorf("the image %s is missing and cannot be pulled; check its name, or build or load it: %w", want.name, err)
		}
		found, err = e.inspect(ctx, want)
	} else if script := findScript(); (missing || stale) && want.target != "" && script != "" {
		log.Info("building an image, which can take a minute or two", "image", want.name)
		if err := build(ctx, script, want.target); err != nil {
			return found, err
		}
		found, err = e.inspect(ctx, want)
	}
	if errors.Is(err, errMissing) || errors.Is(err, errStale) {
		err = fmt.Errorf("%w; %s", err, buildAdvice)
	}
	return found, err
}

func build(ctx context.Context, script, target string) error {
	cmd := exec.CommandContext(ctx, "sh", script, target)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // It has files to remove.
	cmd.WaitDelay = 10 * time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s failed: %w\n%s", script, target, err, bytes.TrimSpace(output))
	}
	return nil
}

// findScript returns the path of images.sh if the working directory is within a checkout.
func findScript() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if words := bytes.Fields(mod); len(words) > 1 && string(words[1]) == "github.com/zkhavoc/zkhavoc" {
				return filepath.Join(dir, "docker", "images.sh")
			}
			break
		}
	}
	return ""
}
