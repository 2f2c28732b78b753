// Package supplier reads roles and capabilities from an HTTP service.
package supplier

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/web"
	"github.com/ambit-gate/ambit/policy"
)

const maxAnswer = 1 << 20

var client = &http.Client{
	// A redirect could carry the configured headers to another host.
	CheckRedirect: web.NoRedirect,
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 128, IdleConnTimeout: time.Minute},
}

// Roles returns a function that asks the service for a person's roles.
func Roles(s *config.Supplier) func(context.Context, string) ([]string, error) {
	return func(ctx context.Context, principal string) ([]string, error) {
		var answer struct {
			Roles *[]string `json:"roles"`
		}
		known, err := ask(ctx, s, "principal", principal, &answer, json.DefaultOptionsV2())
		if err != nil || !known {
			return nil, err
		}
		if answer.Roles == nil {
			return nil, errors.New(`the supplier's answer has no "roles" list`)
		}
		return *answer.Roles, nil
	}
}

// Capabilities returns a function that asks the service for an agent's capability.
func Capabilities(s *config.Supplier) func(context.Context, string) (*policy.Capability, error) {
	return func(ctx context.Context, agent string) (*policy.Capability, error) {
		var c policy.Capability
		known, err := ask(ctx, s, "agent", agent, &c, losingNoLimit())
		if err != nil || !known || len(c.Tools)+len(c.Resources)+len(c.Prompts) == 0 {
			return nil, err
		}
		return &c, nil
	}
}

// losingNoLimit refuses a misspelt key, and a null for a list: many programs
// write an empty list that way, and `categories` left out cuts nothing.
var losingNoLimit = sync.OnceValue(func() json.Options {
	return json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(
		json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *[]string) error {
			if decoder.PeekKind() == 'n' {
				return errors.New("null is not a list: send [] to grant nothing, or leave the key out")
			}
			return errors.ErrUnsupported
		})))
})

// ask has three outcomes: an answer, a subject that the service does not know, or an outage.
func ask(ctx context.Context, s *config.Supplier, key, subject string, answer any, options json.Options) (known bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if err != nil {
		return false, unreachable(err)
	}
	query := request.URL.Query()
	query.Set(key, subject)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Cache-Control", "no-cache")
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err != nil {
		return false, unreachable(err)
	}
	defer response.Body.Close()
	body, err := web.ReadAnswer(response, maxAnswer)
	if err != nil {
		return false, fmt.Errorf("from the supplier, %w", err)
	}
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusNoContent:
		return false, nil
	default:
		return false, fmt.Errorf("the supplier answered HTTP %d", response.StatusCode)
	}
	if err := json.Unmarshal(body, answer, options); err != nil {
		return false, fmt.Errorf("the supplier's answer is unreadable: %w", err)
	}
	return true, nil
}

func unreachable(err error) error {
	return fmt.Errorf("the supplier cannot be reached: %w", web.WithoutURL(err))
}
