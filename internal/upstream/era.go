package upstream

type support uint8

const (
	untried support = iota
	spoken
	unspoken
)

// knowledge is what handshakes have shown of the server.
type knowledge struct {
	modern, legacy support
	sessions       bool // it answers initialize with a session id
}

func (k *knowledge) of(modern bool) *support {
	if modern {
		return &k.modern
	}
	return &k.legacy
}

// eraFor returns the era to try first for a client of the given one.
func (k *knowledge) eraFor(modern bool) bool { return modern != (*k.of(modern) == unspoken) }

func (p *Pool) learn(l *link, otherFailed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*p.known.of(l.modern()) = spoken
	if otherFailed {
		*p.known.of(!l.modern()) = unspoken
	}
	if !l.modern() {
		p.known.sessions = l.hasSession()
	}
}
