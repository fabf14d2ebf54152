package proxy

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2/client"
)

// callTimeout matches that of toxiproxy's client.
const callTimeout = 30 * time.Second

// Client drives a Server.
type Client struct {
	endpoint Endpoint
	url      string
	api      *toxiproxy.Client
}

// NewClient returns a Client for the Server at an endpoint.
func NewClient(at Endpoint) *Client {
	base := (&url.URL{Scheme: "http", User: url.UserPassword("", at.Key), Host: at.Addr}).String()
	return &Client{at, base, toxiproxy.NewClient(base)}
}

// Traffic is what a route carries.
type Traffic uint8

// The kinds of traffic.
const (
	// Requests go from a client to a service.
	Requests Traffic = iota
	// Quorum traffic goes from a follower to its leader.
	Quorum
	// Election traffic goes to a server's election port.
	Election
)

// Route is one way of reaching an upstream address.
type Route struct {
	client *Client
	proxy  *toxiproxy.Proxy
}

// Add makes a route to target, which is an address as the Server sees it.
func (c *Client) Add(ctx context.Context, name, target string, traffic Traffic) (*Route, error) {
	var err error
	if traffic != Requests {
		if target, err = c.call(ctx, http.MethodPut, "/relays/"+target); err != nil {
			return nil, err
		}
	}
	p, err := c.api.CreateProxy(name, anyLoopbackPort, target)
	if err == nil && traffic == Election {
		_, err = p.AddToxic(anonymizerType, anonymizerType, upstream, 1, nil)
	}
	for _, direction := range []string{upstream, downstream} {
		if err == nil {
			_, err = p.AddToxic(direction, valveType, direction, 1, nil)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("adding route %s to the proxy: %w", name, err)
	}
	return &Route{c, p}, nil
}

// Clear removes every route and breaks its connections.
func (c *Client) Clear(ctx context.Context) error {
	_, err := c.call(ctx, http.MethodDelete, "/proxies")
	return err
}

// call uses one of our additions to toxiproxy's API.
func (c *Client) call(ctx context.Context, method, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", fmt.Errorf("calling the proxy: %w", err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the proxy refused %s %s: %s", method, path, body)
	}
	return string(body), err
}

// Addr returns the address at which the Server's neighbours can use the route.
func (r *Route) Addr() string { return r.proxy.Listen }

// Dial connects through the route from wherever the API can be reached.
func (r *Route) Dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.client.endpoint.Addr)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	answer := make([]byte, len(tunnelOpen))
	connect := &http.Request{Method: http.MethodConnect, Host: "proxy", URL: &url.URL{Path: "/proxies/" + r.proxy.Name}, Header: http.Header{}}
	connect.SetBasicAuth("", r.client.endpoint.Key)
	if err = connect.Write(conn); err == nil {
		_, err = io.ReadFull(conn, answer)
	}
	switch {
	case !keep():
		err = ctx.Err()
	case err == nil && string(answer) == tunnelOpen:
		return conn, nil
	case err == nil:
		err = fmt.Errorf("the proxy answered %q", answer)
	}
	_ = conn.Close()
	return nil, fmt.Errorf("dialing route %s: %w", r.proxy.Name, err)
}

// Valve governs one direction of a route.
type Valve struct {
	proxy     *toxiproxy.Proxy
	direction string
}

// Outbound returns the valve on what the dialer sends.
func (r *Route) Outbound() Valve { return Valve{r.proxy, upstream} }

// Inbound returns the valve on what the dialer receives.
func (r *Route) Inbound() Valve { return Valve{r.proxy, downstream} }

// Turn changes the setting, which governs all that is sent after it returns.
func (v Valve) Turn(to Setting) error {
	_, err := v.proxy.UpdateToxic(v.direction, 1, toxiproxy.Attributes{"held": to.Held, "delay": to.Delay, "resets": to.Resets})
	if err != nil {
		return fmt.Errorf("turning the %s valve of route %s: %w", v.direction, v.proxy.Name, err)
	}
	return nil
}
