package app

import (
	"net"
	"net/url"
)

// Address is where people reach the gateway, with no path, as far as the config alone can say.
func (s *Snapshot) Address() string {
	if u, err := url.Parse(s.Config.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	host, port, _ := net.SplitHostPort(s.Config.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if s.Config.TLS.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
