package scope

import "github.com/ambit-gate/ambit/internal/shell"

// maxSharedScripts is more than a call has commands and folders, unless it is a long list of them.
const maxSharedScripts = 8

type sharedScript struct {
	text, dir string
	script    *shell.Script
}

// ShareReadings lets the checks of one decision share what they work out from shell text and
// the disk. They must then run one after another, and a later decision needs a new Call.
func (c *Call) ShareReadings() { c.shares = true }

// analyze returns a script that must not be changed.
func (c *Call) analyze(text, dir string) *shell.Script {
	for _, known := range c.scripts {
		if known.dir == dir && known.text == text {
			return known.script
		}
	}
	script := shell.Analyze(text, dir, c.Disk)
	if c.shares && len(c.scripts) < maxSharedScripts {
		c.scripts = append(c.scripts, sharedScript{text, dir, script})
	}
	return script
}
