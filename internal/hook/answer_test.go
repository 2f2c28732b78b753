package hook

import (
	"errors"
	"testing"
)

func TestAFailureKeepsItsCausesApartOnOneLine(t *testing.T) {
	got := failure(errors.Join(errors.New("the config is wrong:\n  line 3"), errors.New("the event is cut off"))).reason
	if want := "Denied by Ambit, which could not judge this call: the config is wrong: line 3; the event is cut off. Tell the user."; got != want {
		t.Errorf("got %q", got)
	}
}
