package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/sized"
)

// ErrTooLarge is the error for a message past MaxMessage.
var ErrTooLarge = errors.New("a message is larger than 16 MiB")

// endSize is how much of each end of an oversized line is kept.
const endSize = 128

// ReadLine returns the next line without its line break, valid until the next read.
// Past MaxMessage it skips the rest of the line, and returns its two ends, joined, with ErrTooLarge.
func ReadLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	var tooLarge error
	for {
		part, err := r.ReadSlice('\n')
		if err == nil && line == nil {
			return bytes.TrimRight(part, "\r\n"), nil
		}
		if cap(line)-len(line) < len(part) {
			line = slices.Grow(line, len(line)+len(part)) // By itself, append grows a long slice by only a quarter.
		}
		if line = append(line, part...); len(line) > MaxMessage || tooLarge != nil {
			line, tooLarge = append(line[:endSize], line[len(line)-endSize:]...), ErrTooLarge
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
			return bytes.TrimRight(line, "\r\n"), tooLarge
		default:
			return nil, err
		}
	}
}

// Replies reads the messages in the body of an HTTP response: one JSON value, or a stream of server-sent events.
type Replies struct {
	// LastEventID and Retry are what the server has said about resuming the stream.
	LastEventID string
	Retry       time.Duration

	resp   *http.Response
	events *bufio.Reader
	done   bool
}

// Start makes resp the response that is read, and keeps what is known about resuming.
func (r *Replies) Start(resp *http.Response) {
	r.resp, r.events, r.done = resp, nil, false
	if IsEventStream(resp) {
		r.events = bufio.NewReader(&lineFeeds{Reader: resp.Body})
	}
}

// lineFeeds turns each line ending that an event stream may use (CR LF, CR or LF) into LF.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for _, c := range p[:n] {
		switch {
		case c == '\r':
			kept = append(kept, '\n')
		case c != '\n' || !l.afterCR:
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}

// IsEventStream reports whether a response is a stream of server-sent events.
func IsEventStream(resp *http.Response) bool {
	return strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
}

// Next returns the next message's text, or io.EOF.
func (r *Replies) Next() ([]byte, error) {
	if r.events != nil {
		return r.nextEvent()
	}
	if r.done {
		return nil, io.EOF
	}
	r.done = true
	body, err := sized.ReadAll(io.LimitReader(r.resp.Body, MaxMessage+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > MaxMessage:
		return nil, ErrTooLarge
	case len(body) == 0:
		return nil, io.EOF
	}
	return body, nil
}

func (r *Replies) nextEvent() ([]byte, error) {
	var data []byte
	eventID := r.LastEventID
	for {
		line, err := ReadLine(r.events)
		if err != nil {
			return nil, err
		}
		if len(line) == 0 {
			// An event counts only once it is whole: resuming after half of one would skip it.
			r.LastEventID = eventID
			if len(bytes.TrimSpace(data)) > 0 {
				return data, nil
			}
			continue
		}

		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if data = append(append(slices.Grow(data, len(value)+1), value...), '\n'); len(data) > MaxMessage {
				return nil, ErrTooLarge
			}
		case "id":
			eventID = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.Retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}
