package hook

import (
	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
)

// Here returns where a coding agent's paths would start if it ran in the working directory.
func Here(cfg *config.Config) (*ambit.Local, error) { return locate(cfg, &event{host: Hosts()[0]}) }
