package trail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

var errEmpty = errors.New("the database holds no audit trail")

// Verify is [audit.Verify] for a shared trail. A finding names its row as "log ID:SEQ".
func (x *Index) Verify(ctx context.Context, checkpoints ...[]byte) (*audit.Report, error) {
	expected := map[string][][]byte{}
	for i, c := range checkpoints {
		log, err := audit.LogOf(x.key, c)
		if err != nil {
			return nil, fmt.Errorf("checkpoint %d: %w", i+1, err)
		}
		expected[log] = append(expected[log], c)
	}
	logs, err := x.db.Logs(ctx, true)
	if err != nil {
		return nil, err
	}
	for id := range expected {
		if find(logs, id) == nil {
			logs = append(logs, store.SharedLog{ID: id})
		}
	}
	whole := new(audit.Report)
	if len(logs) == 0 {
		whole.Problems = []audit.Finding{{Kind: audit.Missing, Detail: errEmpty.Error()}}
	}
	for _, log := range logs {
		report, err := x.verifyLive(ctx, log, expected[log.ID])
		if err != nil {
			return nil, err
		}
		whole.Add(report)
	}
	return whole, nil
}

func find(logs []store.SharedLog, id string) *store.SharedLog {
	if i := slices.IndexFunc(logs, func(l store.SharedLog) bool { return l.ID == id }); i >= 0 {
		return &logs[i]
	}
	return nil
}

// verifyLive starts again if what looks like damage may be retention at work.
func (x *Index) verifyLive(ctx context.Context, log store.SharedLog, checkpoints [][]byte) (*audit.Report, error) {
	for {
		report, err := x.verify(ctx, log, checkpoints)
		if err != nil || report.Intact() {
			return report, err
		}
		logs, err := x.db.Logs(ctx, false)
		now := find(logs, log.ID)
		if now == nil || bytes.Equal(now.Expiry, log.Expiry) {
			return report, err
		}
		log = *now
	}
}

func (x *Index) verify(ctx context.Context, log store.SharedLog, checkpoints [][]byte) (*audit.Report, error) {
	v, name := audit.NewVerifier(x.key), "log "+log.ID
	if log.Expiry != nil {
		v.StartAfter(name, log.Expiry)
	}
	v.ExpectHead(name, log.Head)
	for _, c := range checkpoints {
		if err := v.Expect(c); err != nil {
			return nil, err
		}
	}
	for row, err := range x.rows(ctx, log.ID, store.BeforeRows, false) {
		if err != nil {
			return nil, err
		}
		v.Line(name, int(row.Seq), row.Text)
	}
	report := v.Report()
	if report.Log != "" && report.Log != log.ID {
		report.Problems = append(report.Problems, audit.Finding{Kind: audit.Replaced, File: name, Detail: "its rows are those of log " + report.Log})
	}
	return report, nil
}

// Checkpoint is [audit.Checkpoint] for a shared trail: a line for each log.
func (x *Index) Checkpoint(ctx context.Context) (lines []byte, err error) {
	logs, err := x.db.Logs(ctx, false)
	if err == nil && len(logs) == 0 {
		err = errEmpty
	}
	for _, log := range logs {
		if _, err := audit.LogOf(x.key, log.Head); err != nil {
			return nil, fmt.Errorf("the head of log %s: %w; run `ambit audit verify`", log.ID, err)
		}
		lines = append(lines, log.Head...)
	}
	return lines, err
}
