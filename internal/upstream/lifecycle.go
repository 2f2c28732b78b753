package upstream

import "time"

// retain adds a use to a link that is already acquired.
func (p *Pool) retain(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users++
}

func (p *Pool) release(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users--
	l.lastUsed = time.Now()
	if l.users == 0 && l.retired != nil {
		p.endLocked(l, l.retired)
	}
}

func (p *Pool) expire(l *link) {
	heard := l.audience.live()
	p.mu.Lock()
	defer p.mu.Unlock()
	if heard || l.users > 0 {
		l.lastUsed = time.Now()
	}
	if left := p.config.Idle - time.Since(l.lastUsed); left > 0 && l.ctx.Err() == nil {
		l.expiry.Reset(left)
		return
	}
	p.endLocked(l, errIdle)
}

// withdraw gives a link no more work.
func (p *Pool) withdraw(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.withdrawLocked(l)
}

func (p *Pool) withdrawLocked(l *link) {
	if p.links[l.key] == l {
		delete(p.links, l.key)
		p.noteLinksLocked()
	}
}

// retire withdraws a link, and ends it once the work that it has is done.
func (p *Pool) retire(l *link, why error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(l, why)
}

func (p *Pool) retireLocked(l *link, why error) {
	p.withdrawLocked(l)
	if l.retired = why; l.users > 0 {
		return
	}
	p.endLocked(l, why)
}

// end fails a link's requests with the given cause, and closes its transport in the background.
func (p *Pool) end(l *link, why error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endLocked(l, why)
}

func (p *Pool) endLocked(l *link, why error) {
	p.withdrawLocked(l)
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.cancel(why)
}
