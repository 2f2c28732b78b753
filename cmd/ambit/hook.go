package main

import (
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/hook"
)

// hookMemory is the size past which a hook run starts to collect garbage.
const hookMemory = 256 << 20

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Judge a coding agent's tool call: claude, codex, gemini or cursor",
		Long: `Read a coding agent's pre-tool-use event on standard input, and judge the call.

It says nothing if the call may run. Otherwise, and on every error, it answers
in the host's own format. Set it up with: ambit init --preset coding`,
	}
	who := whoFlags(cmd)
	deadline := cmd.Flags().Duration("deadline", hook.DefaultDeadline, "deny after this `time`; keep it well below the host's timeout")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return refuseUsage(err) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return refuseUsage(errors.New("`ambit hook` takes one host: claude, codex, gemini or cursor"))
		}
		host, err := hook.FindHost(args[0])
		if err != nil {
			return refuseUsage(err)
		}
		// A run is a few milliseconds, and all of its memory goes with it.
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(hookMemory)
		// Dying of a signal would let the call run.
		ctx, _ := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
		run := hook.Run{Host: host, Config: configPath(cmd), Who: *who, Deadline: *deadline}
		return exit(run.Answer(ctx, os.Stdin, os.Stdout, os.Stderr))
	}
	return cmd
}

// refuseUsage denies in the format of the host that the command line names, if it names one.
func refuseUsage(err error) error {
	var host *hook.Host
	for i := 1; i < len(os.Args) && host == nil; i++ {
		host, _ = hook.FindHost(os.Args[i])
	}
	return exit(hook.Refuse(host, err, os.Stdout, os.Stderr))
}
