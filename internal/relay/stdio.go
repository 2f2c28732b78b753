package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/wire"
)

// lastAnswers is how long requests may go on once the client has closed its end.
const lastAnswers = 10 * time.Second

// lines writes one message a line.
type lines struct {
	mu     sync.Mutex
	w      io.Writer
	buffer []byte
}

func (l *lines) send(m *wire.Message) bool { return l.reply(false, m) }

func (l *lines) reply(batch bool, replies ...*wire.Message) bool {
	if len(replies) == 0 || replies[0] == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	data := append(appendReplies(l.buffer[:0], batch, replies), '\n')
	if cap(data) <= pieceSize {
		l.buffer = data
	}
	_, err := l.w.Write(data)
	return err == nil
}

// ServeStdio serves one client, as the app's local caller, until its input or ctx ends.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &stdioClient{g: g, out: &lines{w: out}, credential: g.app.Local}
	read := make(chan error, 1)
	go func() {
		err := c.read(ctx, in)
		g.EndStreams()
		defer time.AfterFunc(lastAnswers, cancel).Stop()
		c.answering.Wait()
		read <- err
	}()
	select {
	case err := <-read:
		return err
	case <-ctx.Done():
		return nil
	}
}

type stdioClient struct {
	g          *Gateway
	out        *lines
	credential *app.Credential
	session    *session
	running    running
	answering  sync.WaitGroup
}

func (c *stdioClient) read(ctx context.Context, in io.Reader) error {
	limit := int(c.g.view().Config.Limits.MessageSize)
	reader := wire.NewLineReader(in, limit)
	for {
		line, err := reader.Next()
		if large, ok := errors.AsType[*wire.TooLargeError](err); ok {
			err = fmt.Errorf("%w: the limit is %d bytes (limits.message_size)", wire.ErrTooLarge, limit)
			c.take(ctx, []wire.Incoming{{Message: &wire.Message{ID: large.ID, Method: large.Method}, Err: err}}, false)
			continue
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		messages, batch := wire.ParseAll(line)
		c.take(ctx, messages, batch)
	}
}

func (c *stdioClient) take(ctx context.Context, messages []wire.Incoming, batch bool) {
	x := &exchange{g: c.g, view: c.g.view(), credential: c.credential, session: c.session, peer: peer{g: c.g, to: c.out}}
	if batch {
		answer := x.acceptBatch(ctx, messages, &c.running)
		c.answering.Go(func() { c.out.reply(true, answer()...) })
		return
	}
	claim := x.claim(ctx)
	answer := x.accept(claim, messages[0], &c.running)
	switch {
	case answer == nil:
	case messages[0].Method == "initialize" && c.session == nil:
		// What follows belongs to the session, so it waits.
		c.out.send(answer())
		claim.Release()
		if c.session = x.session; c.session != nil {
			go x.session.pump(ctx, c.out)
		}
	default:
		c.answering.Go(func() {
			defer claim.Release()
			c.out.send(answer())
		})
	}
}
