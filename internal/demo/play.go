package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
)

type call struct {
	tool      string
	arguments []argument
}

type argument struct {
	name  string
	value any
}

func (c call) String() string {
	if c.tool == "" {
		return "list tools"
	}
	values := make([]string, len(c.arguments))
	for i, a := range c.arguments {
		values[i] = fmt.Sprint(a.value)
	}
	return c.tool + "(" + strings.Join(values, ", ") + ")"
}

// Play makes every call of the story, and then verifies the audit log.
func (s *Stage) Play(ctx context.Context) (*Report, error) {
	report := new(Report)
	for _, scene := range story() {
		played := Scene{Title: scene.title, About: scene.about}
		for _, part := range scene.parts {
			rows, err := s.perform(ctx, part)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", part.caller, err)
			}
			played.Rows = append(played.Rows, rows...)
		}
		report.Scenes = append(report.Scenes, played)
	}
	log, err := audit.Verify(s.auditDir(), s.app.Keys.Audit())
	if err != nil {
		return nil, err
	}
	report.Recorded, report.LogIntact = log.Attempts, log.Intact()
	report.OK = report.LogIntact && report.surprises() == 0
	return report, nil
}

func (s *Stage) auditDir() string { return app.AuditDir(s.app.Latest().Config) }

func (s *Stage) perform(ctx context.Context, p part) (rows []Row, err error) {
	session, err := s.connect(ctx, p.caller)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for _, step := range p.steps {
		var got Result
		if step.tool == "" {
			got, err = list(ctx, session)
		} else {
			got, err = s.call(ctx, session, step)
		}
		if err != nil {
			got = Result{Outcome: failed, Quote: err.Error()}
		}
		rows = append(rows, Row{Who: p.String(), Call: step.String(), Got: got, Want: step.want, OK: got.String() == step.want.String()})
	}
	return rows, ctx.Err()
}

func list(ctx context.Context, session *mcp.ClientSession) (Result, error) {
	got := Result{Outcome: listed}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return got, err
		}
		got.Tools = append(got.Tools, tool.Name)
	}
	slices.Sort(got.Tools)
	return got, nil
}

func (s *Stage) call(ctx context.Context, session *mcp.ClientSession, step step) (Result, error) {
	arguments := map[string]any{}
	for _, a := range step.arguments {
		arguments[a.name] = a.value
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: step.tool, Arguments: arguments})
	if err != nil {
		return Result{}, err
	}
	if denial := ambitmcp.DenialOf(result); denial != nil {
		return Result{Outcome: denied, Layer: denial.Layer, Code: denial.Code}, nil
	}
	got := Result{Outcome: allowed}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			got.Quote += text.Text
		}
	}
	if result.IsError {
		got.Outcome = failed
	} else if strings.Contains(got.Quote, step.want.Quote) {
		got.Quote = step.want.Quote
	}
	// Audit mode tells the caller nothing.
	newest, _, err := audit.Last(s.auditDir(), 1, func(e *audit.Entry) bool { return e.Tool == step.tool })
	if len(newest) > 0 && len(newest[0].Would) > 0 {
		got.Would = newest[0].Would[0].Code
	}
	return got, err
}
