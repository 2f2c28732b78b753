package auditview

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// Verify checks that no record was edited, removed or reordered, and that the log holds the checkpoints.
func (l *Log) Verify(ctx context.Context, checkpoints [][]byte) (*audit.Report, error) {
	key, err := app.AuditKey(l.cfg)
	if err != nil {
		return nil, err
	} else if l.shared != nil {
		return l.shared.Verify(ctx, checkpoints...)
	}
	return audit.Verify(l.dir, key, checkpoints...)
}

// Checkpoint returns a signed line that says how far the log has come.
func (l *Log) Checkpoint(ctx context.Context) ([]byte, error) {
	key, err := app.AuditKey(l.cfg)
	if err != nil {
		return nil, err
	} else if l.shared != nil {
		return l.shared.Checkpoint(ctx)
	}
	return audit.Checkpoint(l.dir, key)
}

// ReadCheckpoints reads a file that holds one checkpoint a line.
func ReadCheckpoints(path string) ([][]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = source.Text(path, data); err != nil {
		return nil, err
	}
	checkpoints := bytes.Fields(data) // a checkpoint has no space in it
	if len(checkpoints) == 0 {
		return nil, fmt.Errorf("%s holds no checkpoint", path)
	}
	return checkpoints, nil
}

// Summary puts a verification's findings in words, one a line, and its verdict last.
func Summary(r *audit.Report) string {
	var out terminal.Lines
	for _, note := range r.Notes {
		out.Add("note: %s", note.String())
	}
	for _, problem := range r.Problems {
		out.Add("%s", problem.String())
	}
	if r.Unlisted > 0 {
		out.Add("and %d more", r.Unlisted)
	}
	switch attempts, records := phrase.Count(r.Attempts, "attempt"), phrase.Count(r.Records, "record"); {
	case !r.Intact():
		out.Add("DAMAGED: %s; %s could be verified", phrase.Count(len(r.Problems)+r.Unlisted, "problem"), records)
	case r.Logs != nil:
		out.Add("ok: %s in %s, every chain intact (%s)", attempts, records, phrase.Count(len(r.Logs), "log"))
	default:
		out.Add("ok: %s in %s, chain intact (log %s)", attempts, records, r.Log)
	}
	return out.String()
}
