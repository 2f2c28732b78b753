package audit

import "testing"

func TestIsCall(t *testing.T) {
	for _, c := range []struct {
		record Record
		want   bool
	}{
		{Record{Door: "gateway", Method: "tools/call", Tool: "echo", Decision: Allow}, true},
		{Record{Door: "gateway", Method: "tasks/get", Decision: Allow}, false},
		{Record{Door: "gateway", Method: "tasks/get", Decision: Deny}, true},
		{Record{Door: "library", Method: "tasks/run", Tool: "echo", Decision: Allow}, true},
		{Record{Door: AdminDoor, Method: "task/new", Decision: Allow}, false},
		{Record{Door: AdminDoor, Method: "task/new", Decision: Deny}, false},
	} {
		if got := c.record.IsCall(); got != c.want {
			t.Errorf("IsCall is %v for %+v", got, c.record)
		}
	}
}
