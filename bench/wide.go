package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
)

// How long a trial's requests go on, before they are measured and while they are.
const (
	warmUpTime = 300 * time.Millisecond
	trialTime  = time.Second
)

// A trial is one measurement, on a gateway of its own.
type trial struct {
	gateway
	workload
	// piped makes the upstream a command.
	piped      bool
	onPostgres bool
	event      event
}

// An event is what a trial measures.
type event int

const (
	_ event = iota // a steady load
	// startUp lasts until the first call is answered.
	startUp
	// reload lasts until a principal who was added to the config has had a call answered.
	reload
)

// goWide shows how the cost of each scenario grows with its size.
func goWide(ctx context.Context, l *lab, selected *regexp.Regexp, table io.Writer) error {
	fmt.Fprintln(table, "Per request, at two sizes\tSizes\t\tCPU µs\t\tRatio\tWall µs\t\tPeak resident MB\t")
	for _, s := range scenarios() {
		if !selected.MatchString(s.name) {
			continue
		}
		trials := [2]trial{s.at(s.sizes[0]), s.at(s.sizes[1])}
		if trials[0].onPostgres && *postgres == "" {
			log.Print(s.name, ": skipped, for want of -postgres")
			continue
		}
		log.Print(s.name)
		var costs [2]cost
		var resident [2]float64
		for i, t := range trials {
			var err error
			if costs[i], resident[i], err = l.try(ctx, t); err != nil {
				return fmt.Errorf("%s, at %d: %w", s.name, s.sizes[i], err)
			}
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%.1f\t%d\t%d\t%.0f\t%.0f\n", s.name, s.sizes[0], s.sizes[1],
			costs[0].cpu.Microseconds(), costs[1].cpu.Microseconds(), costs[1].cpu.Seconds()/costs[0].cpu.Seconds(),
			costs[0].wall.Microseconds(), costs[1].wall.Microseconds(), resident[0], resident[1])
	}
	return nil
}

// subject names the gateway of a trial, and its files.
const subject = "ambit"

func (l *lab) try(ctx context.Context, t trial) (each cost, residentMB float64, err error) {
	if t.onPostgres {
		var drop func() error
		if t.database, drop, err = newSchema(ctx); err != nil {
			return cost{}, 0, err
		}
		defer func() { err = errors.Join(err, drop()) }()
	}
	defer os.RemoveAll(filepath.Join(l.dir, subject+"-state"))
	defer l.stopAll()
	if t.strangers {
		// RSA would take minutes to sign so many tokens.
		l.issuer.RotateToEdDSA()
		defer l.issuer.Rotate()
	}
	if !t.piped {
		upstream, err := l.startUpstream(ctx, t.server)
		if err != nil {
			return cost{}, 0, err
		}
		t.url = upstream.url()
	}
	if err := l.configure(subject, t.gateway); err != nil {
		return cost{}, 0, err
	}
	began := time.Now()
	c, err := l.startAmbit(ctx, subject, t.gateway)
	if err != nil {
		return cost{}, 0, err
	}
	if each, err = l.load(ctx, t, c, began); err == nil {
		residentMB, err = c.peakMegabytes()
	}
	return each, residentMB, c.failed(err)
}

func (l *lab) load(ctx context.Context, t trial, c *contender, began time.Time) (cost, error) {
	crowd, err := l.gather(&t.workload, c)
	if err != nil {
		return cost{}, err
	}
	defer crowd.close()
	if t.strangers {
		// None may come twice.
		return c.measure(func() (int, error) { return crowd.drive(ctx, 0) })
	}
	if _, err := crowd.drive(ctx, 0); err != nil {
		return cost{}, err
	}
	switch t.event {
	case startUp:
		cpu, err := c.cpu()
		return cost{cpu, time.Since(began)}, err
	case reload:
		return l.reload(t, c)
	}
	if _, err := crowd.drive(ctx, warmUpTime); err != nil {
		return cost{}, err
	}
	return c.measure(func() (int, error) { return crowd.drive(ctx, time.Duration(float64(trialTime)**scale)) })
}

func (l *lab) reload(t trial, c *contender) (cost, error) {
	const newcomer = "newcomer"
	conn, err := c.connect()
	if err != nil {
		return cost{}, err
	}
	defer conn.Close()
	who := caller{bearer: l.issuer.Token(map[string]any{"sub": newcomer, "aud": audience, "act": chain(1)})}
	edited := []byte(l.config(subject, t.gateway) + "  " + newcomer + ": [reader]\n")
	return c.measure(func() (int, error) {
		if err := os.WriteFile(filepath.Join(l.dir, subject+".yaml"), edited, 0o600); err != nil {
			return 0, err
		}
		return 1, (&lane{client: conn, work: &t.workload, callers: []caller{who}}).send()
	})
}

// newSchema returns the address of an empty schema, since a database belongs to the first key file that it meets.
func newSchema(ctx context.Context) (address string, drop func() error, err error) {
	u, err := url.Parse(*postgres)
	if err != nil {
		return "", nil, err
	}
	run := func(statement string) error {
		ctx := context.WithoutCancel(ctx)
		conn, err := pgx.Connect(ctx, *postgres)
		if err != nil {
			return err
		}
		_, err = conn.Exec(ctx, statement)
		return errors.Join(err, conn.Close(ctx))
	}
	schema, query := fmt.Sprint("bench_", time.Now().UnixNano()), u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String(), func() error { return run("DROP SCHEMA " + schema + " CASCADE") }, run("CREATE SCHEMA " + schema)
}
