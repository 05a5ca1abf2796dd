package store

import (
	"context"
	"time"
)

// Occasion is what a notice tells of.
type Occasion string

// The occasions.
const (
	OccasionWaiting    Occasion = "waiting"
	OccasionReminder   Occasion = "reminder"
	OccasionEscalation Occasion = "escalation"
	OccasionEnded      Occasion = "ended"
	OccasionOutcome    Occasion = "outcome"
)

// NoticeStatus is where a notice stands.
type NoticeStatus string

// The statuses. A notice is dropped when there is no longer anything to tell, or nobody there to tell it to.
const (
	NoticeQueued  NoticeStatus = "queued"
	NoticeSent    NoticeStatus = "sent"
	NoticeFailed  NoticeStatus = "failed"
	NoticeDropped NoticeStatus = "dropped"
)

// Notice is what one destination is to be told about one gate.
type Notice struct {
	GateID      string
	Occasion    Occasion
	Destination string

	// Recipient names the destination for people. It is never a secret address.
	Recipient string
	Status    NoticeStatus
	Attempts  int32
	CreatedAt time.Time
}

// SlackMessage names a message of the Slack app.
type SlackMessage struct {
	Channel string
	TS      string
}

const selectNotices = `SELECT gate_id, occasion, destination, recipient, status, attempts, created_at FROM notices`

// QueueNotices queues a notice for each destination, unless it has been queued or sent before.
func (q *Queries) QueueNotices(ctx context.Context, workspace, gateID string, occasion Occasion, destinations, recipients []string) error {
	if err := q.exec(ctx, `INSERT INTO destinations (id, workspace) SELECT id, $2 FROM unnest($1::text[]) id ORDER BY id
		ON CONFLICT DO NOTHING`, destinations, workspace); err != nil {
		return err
	}
	return q.exec(ctx, `INSERT INTO notices (gate_id, occasion, destination, recipient)
		SELECT $1, $2, id, recipient FROM unnest($3::text[], $4::text[]) AS d(id, recipient) ORDER BY id
		ON CONFLICT (gate_id, occasion, destination) DO UPDATE SET status = 'queued' WHERE notices.status = 'dropped'`,
		gateID, occasion, destinations, recipients)
}

// QueueEnded queues the gate's end wherever a Slack message shows it, or may be about to. It returns those destinations.
func (q *Queries) QueueEnded(ctx context.Context, gateID string) ([]string, error) {
	return scalars[string](ctx, q, `INSERT INTO notices (gate_id, occasion, destination, recipient)
		SELECT DISTINCT gate_id, 'ended', destination, recipient FROM notices
		WHERE gate_id = $1 AND occasion <> 'outcome' AND (slack_ts <> '' OR status = 'queued')
		ON CONFLICT DO NOTHING RETURNING destination`, gateID)
}

// DueNotices returns a destination's due notices, oldest first, with the ends of gates last.
func (q *Queries) DueNotices(ctx context.Context, destination string, limit int) ([]*Notice, error) {
	return all[Notice](ctx, q, selectNotices+` WHERE destination = $1 AND status = 'queued' AND due_at <= clock_timestamp()
		ORDER BY occasion = 'ended', created_at, gate_id LIMIT $2`, destination, limit)
}

// NoticesOfGates returns every notice of the gates.
func (q *Queries) NoticesOfGates(ctx context.Context, gateIDs []string) ([]*Notice, error) {
	return all[Notice](ctx, q, selectNotices+` WHERE gate_id = ANY($1)`, gateIDs)
}

// SettleNotices writes the status and attempts of one destination's notices. Those that stay queued are due
// after retryIn. Posted is the Slack message that carried them, if one did.
func (q *Queries) SettleNotices(ctx context.Context, notices []*Notice, retryIn time.Duration, posted SlackMessage) error {
	if len(notices) == 0 {
		return nil
	}
	var gateIDs, occasions, statuses []string
	var attempts []int32
	for _, n := range notices {
		gateIDs, occasions = append(gateIDs, n.GateID), append(occasions, string(n.Occasion))
		statuses, attempts = append(statuses, string(n.Status)), append(attempts, n.Attempts)
	}
	return q.exec(ctx, `UPDATE notices n SET status = s.status, attempts = s.attempts, due_at = now() + $6::interval,
			slack_channel = $7, slack_ts = $8
		FROM unnest($2::text[], $3::text[], $4::text[], $5::integer[]) AS s(gate_id, occasion, status, attempts)
		WHERE n.destination = $1 AND n.gate_id = s.gate_id AND n.occasion = s.occasion`,
		notices[0].Destination, gateIDs, occasions, statuses, attempts, retryIn, posted.Channel, posted.TS)
}

// OutdatedMessage is a Slack message all of whose gates have ended.
type OutdatedMessage struct {
	SlackMessage
	Gates int
}

// OutdatedMessages returns those among the messages that told a destination of a gate.
func (q *Queries) OutdatedMessages(ctx context.Context, gateID, destination string) ([]*OutdatedMessage, error) {
	return all[OutdatedMessage](ctx, q, `SELECT n.slack_channel AS channel, n.slack_ts AS ts, count(DISTINCT g.id) AS gates
		FROM notices n JOIN gates g ON g.id = n.gate_id
		WHERE n.slack_ts <> '' AND (n.slack_channel, n.slack_ts) IN (SELECT slack_channel, slack_ts FROM notices WHERE gate_id = $1 AND destination = $2)
		GROUP BY 1, 2 HAVING bool_and(g.status <> 'pending')`, gateID, destination)
}

// ForgetMessage records that a Slack message needs no further update.
func (q *Queries) ForgetMessage(ctx context.Context, m SlackMessage) error {
	return q.exec(ctx, `UPDATE notices SET slack_channel = '', slack_ts = '' WHERE slack_ts <> '' AND slack_channel = $1 AND slack_ts = $2`,
		m.Channel, m.TS)
}

// GatesByID returns the gates that have these ids.
func (q *Queries) GatesByID(ctx context.Context, ids []string) ([]*Gate, error) {
	return q.gates(ctx, ` WHERE id = ANY($1)`, ids)
}

// UnannouncedGates returns, in order, the ids of up to limit waiting gates after the given one that have never had a notice, or only dropped ones.
func (q *Queries) UnannouncedGates(ctx context.Context, after string, limit int) ([]string, error) {
	return scalars[string](ctx, q, `SELECT id FROM gates g WHERE status = 'pending' AND expires_at > now() AND id > $1
		AND NOT EXISTS (SELECT FROM notices WHERE gate_id = g.id AND status <> 'dropped') ORDER BY id LIMIT $2`, after, limit)
}
