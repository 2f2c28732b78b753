package phrase

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0, "call"), "0 calls"}, {Count(1, "call"), "1 call"},
		{Duration(24 * time.Hour), "24h"}, {Duration(90 * time.Minute), "1h30m"}, {Duration(10 * time.Minute), "10m"},
		{Duration(70 * time.Second), "1m10s"}, {Duration(time.Hour + time.Second), "1h0m1s"}, {Duration(0), "0s"},
		{Clip(3, "äöü"), "äöü"}, {Clip(2, "äöü"), "äö…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
