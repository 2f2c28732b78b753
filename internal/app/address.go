package app

import (
	"cmp"
	"net"
	"net/url"
	"slices"
)

// ServeOn notes the address that was asked for and the one that was bound. Call it before the first request.
func (a *App) ServeOn(asked, bound string) (err error) {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	a.asked, a.bound = asked, bound
	s := a.Latest()
	s.Verifier, err = s.newVerifier()
	return err
}

// audiences returns the MCP endpoint's addresses, which are what a token is for unless
// its issuer lists others. A request's Host is the caller's to choose, so it is never one.
func (s *Snapshot) audiences() (urls []string) {
	if s.Config.URL != "" {
		return []string{s.Config.URL}
	}
	named, _, _ := net.SplitHostPort(cmp.Or(s.app.asked, s.Config.Listen))
	host, port, _ := net.SplitHostPort(cmp.Or(s.app.bound, s.Config.Listen))
	hosts := []string{named, host}
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() || host == "127.0.0.1" {
		hosts = append(hosts, "127.0.0.1", "localhost")
	}
	for _, host := range hosts {
		if u := s.origin(host, port) + "/mcp"; host != "" && !slices.Contains(urls, u) {
			urls = append(urls, u)
		}
	}
	return urls
}

// Address is where people reach the gateway, with no path.
func (s *Snapshot) Address() string {
	if u, err := url.Parse(s.Config.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	host, port, _ := net.SplitHostPort(cmp.Or(s.listening(), s.Config.Listen))
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return s.origin(host, port)
}

func (s *Snapshot) origin(host, port string) string {
	if s.Config.TLS.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (s *Snapshot) listening() string {
	if s.app == nil {
		return ""
	}
	return s.app.bound
}

// ConsoleURL is the address of one of the console's pages, or empty if none is known to be served.
func (s *Snapshot) ConsoleURL(page string) string {
	if s.Config.URL == "" && s.listening() == "" {
		return ""
	}
	return s.Address() + "/console/" + page
}

// ApprovalURL is the [Snapshot.ConsoleURL] at which a person answers a request for approval.
func (s *Snapshot) ApprovalURL(id string) string { return s.ConsoleURL("approvals/" + id) }
