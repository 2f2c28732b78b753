package app

import (
	"cmp"
	"net"
	"net/url"
)

// Address is where people reach the gateway, with no path.
func (s *Snapshot) Address() string {
	if u, err := url.Parse(s.Config.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	host, port, _ := net.SplitHostPort(cmp.Or(s.listening(), s.Config.Listen))
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if s.Config.TLS.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (s *Snapshot) listening() string {
	if s.app == nil {
		return ""
	}
	return s.app.Listening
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
