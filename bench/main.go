// Bench measures the CPU that Ambit spends on a request, beside a bare net/http
// proxy and, with -toolhive, ToolHive. With -wide it measures Ambit alone on many
// kinds of work, each at a usual size and at ten times that. Every reply is
// checked. It reads /proc, so it runs on Linux.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"text/tabwriter"
)

var (
	rounds      = flag.Int("rounds", 5, "rounds of the comparison; each figure is their median")
	scale       = flag.Float64("scale", 1, "multiplies the requests in a round")
	connections = flag.Int("connections", 32, "concurrent connections")
	only        = flag.String("only", "", "run only the work whose name matches this `regexp`")
	toolhive    = flag.Bool("toolhive", false, "measure ToolHive too; its first build takes minutes")
	ambitPath   = flag.String("ambit", "", "measure this `binary`, not one built from the checkout")
	wide        = flag.Bool("wide", false, "measure how Ambit's cost grows with the work, in place of the comparison")
	postgres    = flag.String("postgres", "", "with -wide, measure budgets on the PostgreSQL at this `address` too, in a schema that is then dropped")
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 3 && os.Args[1] == "be" {
		if err := be(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// be runs this program as one of the benchmark's own servers.
func be(role, address string, args []string) error {
	if role == "upstream" {
		return beUpstream(address, args[0])
	}
	target, err := url.Parse(args[0])
	if err != nil {
		return err
	}
	return http.ListenAndServe(address, bareProxy(target))
}

func run(ctx context.Context) error {
	selected, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	lab, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer lab.close()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	defer table.Flush()
	if *wide {
		return goWide(ctx, lab, selected, table)
	}
	return compare(ctx, lab, selected, table)
}
