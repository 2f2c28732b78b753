// Package web holds the rules that Ambit's HTTP clients and servers share.
package web

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// IsLoopback reports whether a host, without its port, names this machine. It asks no resolver.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// ListenAddress checks an address to listen on. A bare port means loopback.
func ListenAddress(address string) (string, error) {
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return address, errors.New("expected a host and port, such as 127.0.0.1:8080")
	}
	return address, nil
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

// ReadAnswer reads a response's body to its end, which frees the connection for the next request.
func ReadAnswer(response *http.Response, limit int) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("the answer broke off: %w", err)
	} else if len(body) > limit {
		return nil, fmt.Errorf("the answer is over the limit of %d bytes", limit)
	}
	return body, nil
}
