package script

import (
	"context"
	"time"
)

// spareLasts is how long a spare waits for a script, so that a server that has stopped running them keeps none.
const spareLasts = 10 * time.Minute

// A spare is a child that was started ahead, because starting takes far longer than most scripts do.
// It has been told nothing, and like any child it runs one script. There is at most one.
var (
	spares    = make(chan *child)
	spareSlot = make(chan struct{}, 1)
)

func keepSpare() {
	select {
	case spareSlot <- struct{}{}:
	default:
		return
	}
	c, err := startChild()
	if err == nil {
		select {
		case spares <- c:
			return
		case <-time.After(spareLasts):
			c.stop()
		}
	}
	<-spareSlot
}

// takeChild returns a child that is killed when ctx ends, and whether it is up.
func takeChild(ctx context.Context) (c *child, up bool, err error) {
	select {
	case c = <-spares:
		<-spareSlot
		// It may have been killed while it waited.
		if c.greet(ctx) {
			return c, true, nil
		}
		c.stop()
	default:
	}
	if c, err = startChild(); err != nil {
		return nil, false, err
	}
	return c, c.greet(ctx), nil
}
