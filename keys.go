package ambit

import (
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/task"
)

// OpenKeys opens a gateway's keys for [Config.Keys], so that each accepts the
// other's task tokens. The path is its state directory or its key file, and must
// exist. A rotation is noticed on the next call.
func OpenKeys(path string) (task.Keys, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, keys.FileName)
	}
	ring, err := keys.OpenFile(path)
	if err != nil {
		return nil, err
	}
	return ring, nil
}
