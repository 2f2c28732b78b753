// Package web holds the rules about addresses that Ambit's HTTP clients and servers share.
package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host, without its port, names this machine. It asks no resolver.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// WithoutURL drops the address from an HTTP client's error, since it can hold credentials.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// NoRedirect is an [http.Client.CheckRedirect] that follows none, so that credentials go only where they were meant to.
func NoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
