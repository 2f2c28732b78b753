package audit

// Func is a [Sink] made of one function, which gets each decision before the
// call runs, from many goroutines. To hear how calls end, implement Sink.
type Func func(*Record) error

// Record calls f.
func (f Func) Record(r *Record) error { return f(r) }

// Finish does nothing.
func (Func) Finish(string, Outcome) error { return nil }
