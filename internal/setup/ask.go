package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/upstream"
)

// ask returns the servers that answered. It starts each as the gateway will, from the text that will be written.
func (r *run) ask(ctx context.Context, candidates []*addition) (answered []*addition, err error) {
	var asked []*addition
	var upstreams []*config.Upstream
	limits := r.before // A new config has the defaults, as each trial does.
	var standInKeys, names []string
	if r.From != nil {
		standInKeys = []string{"env", "headers"} // Most servers list their tools whatever the credential.
	}
	unset := map[*addition][]string{}
	for _, a := range candidates {
		text := "upstreams:\n  " + strings.ReplaceAll(r.block(a), "\n", "\n  ")
		cfg, err := config.Try(r.Config, []byte(text), r.vars.lookup(func(v Variable, set bool) {
			if !set && !v.optional {
				unset[a] = append(unset[a], v.Name)
			}
		}, standInKeys...))
		switch {
		case err == nil:
			asked, upstreams, names = append(asked, a), append(upstreams, cfg.Upstreams[0]), append(names, a.Name)
			limits = cmp.Or(limits, cfg)
		case r.From == nil:
			return nil, app.ConfigError(withoutPositions(err))
		default:
			r.skip(a, withoutPositions(err), nil)
		}
	}
	if len(asked) == 0 {
		return nil, nil
	}
	fmt.Fprintf(r.Progress, "Asking %s for tools, prompts and resources...\n", terminal.Safe(strings.Join(names, ", ")))
	stop := inspect.ShowWaiting(r.Progress)
	answers := inspect.New(limits, upstream.Auth{}, nil).All(ctx, upstreams)
	stop()
	for i, a := range asked {
		if a.offer = answers[i].Offer; answers[i].Err != nil {
			r.skip(a, answers[i].Err, unset[a])
		} else {
			answered = append(answered, a)
		}
	}
	return answered, context.Cause(ctx)
}

var position = pattern.Lazy(`(?m)^.*?:\d+: (upstreams\.[^.:]*[.:] ?)?`)

// withoutPositions drops the lines of a file that the user never sees.
func withoutPositions(err error) error {
	return errors.New(position().ReplaceAllString(err.Error(), ""))
}

func (r *run) skip(a *addition, err error, unset []string) {
	reason := strings.ReplaceAll(r.vars.conceal(err.Error()), "\n", "; ")
	status, _ := errors.AsType[*upstream.StatusError](err)
	switch {
	case len(unset) > 0:
		reason += fmt.Sprintf(" (set %s, and run this again)", strings.Join(unset, " and "))
	case status != nil && (status.Status == http.StatusUnauthorized || status.Status == http.StatusForbidden):
		reason = status.Error() + ` (give it a credential with --header "Authorization: Bearer TOKEN"; Ambit does not log in through a browser)`
	case status != nil:
		reason = status.Error() + " (is this its Streamable HTTP address? That often ends in /mcp)"
	case r.From == nil && a.URL == "" && len(a.Env) == 0 && strings.Contains(reason, "exited"):
		reason += "\nIf it needs a variable, such as a key, pass that with --env NAME: it gets none of your secrets otherwise."
	}
	r.report.Skipped = append(r.report.Skipped, Skipped{Name: cmp.Or(a.given.Name, a.Name), Reason: reason, Failed: true})
}
