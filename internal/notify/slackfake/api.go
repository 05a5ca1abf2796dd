package slackfake

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// User is somebody whom the app can look up. The zero Team is the app's own.
type User struct {
	ID, Email, Team      string
	Unconfirmed, Deleted bool
}

// answer is the body of a reply of the Web API.
type answer struct {
	OK      bool           `json:"ok"`
	Error   string         `json:"error,omitempty"`
	Channel string         `json:"channel,omitempty"`
	TS      string         `json:"ts,omitempty"`
	TeamID  string         `json:"team_id,omitempty"`
	URL     string         `json:"url,omitempty"`
	User    jsontext.Value `json:"user,omitzero"`
	View    *viewState     `json:"view,omitempty"`
}

// AddUsers adds people.
func (s *Server) AddUsers(users ...User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users = append(s.users, users...)
}

// DirectTo returns the channel of the app's direct messages to a user.
func DirectTo(userID string) string { return "D" + userID }

// call serves the Web API. The app is a member of every channel whose id starts with C.
func (s *Server) call(w http.ResponseWriter, r *http.Request, body []byte) {
	method, form := r.PathValue("method"), url.Values{}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		form, _ = url.ParseQuery(string(body))
		fmt.Fprintln(&s.received, form)
	}
	token := BotToken
	if method == "apps.connections.open" {
		token = AppToken
	}
	var a *answer
	switch {
	case cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), form.Get("token")) != token:
		a = &answer{Error: "invalid_auth"}
	case method == "auth.test":
		a = &answer{TeamID: Team}
	case method == "apps.connections.open":
		a = &answer{URL: "ws" + strings.TrimPrefix(s.url, "http") + "/socket"}
	case method == "users.info":
		a = s.findUser("user_not_found", func(u User) bool { return u.ID == form.Get("user") })
	case method == "users.lookupByEmail":
		a = s.findUser("users_not_found", func(u User) bool { return strings.EqualFold(u.Email, form.Get("email")) })
	case method == "chat.postMessage", method == "chat.update":
		a = s.chat(w, method, form)
	case method == "views.open", method == "views.update":
		a = s.views(method, body)
	default:
		s.tb.Errorf("Slack does not know the method %s", method)
		a = &answer{Error: "unknown_method"}
	}
	if a != nil {
		a.OK = a.Error == ""
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, a)
	}
}

func (s *Server) findUser(absent string, match func(User) bool) *answer {
	i := slices.IndexFunc(s.users, match)
	if i < 0 {
		return &answer{Error: absent}
	}
	u := s.users[i]
	return &answer{User: fmt.Appendf(nil, `{"id": %q, "team_id": %q, "deleted": %t, "is_email_confirmed": %t, "profile": {"email": %q}}`,
		u.ID, cmp.Or(u.Team, Team), u.Deleted, !u.Unconfirmed, u.Email)}
}

// chat posts or updates. It returns nil if it has answered with a status of its own.
func (s *Server) chat(w http.ResponseWriter, method string, form url.Values) *answer {
	surface, err := readMessage(form.Get("text"), jsontext.Value(form.Get("blocks")))
	if err != nil {
		s.tb.Errorf("Slack refuses %s: %v", method, err)
		return &answer{Error: "invalid_blocks"}
	}
	channel, posting := form.Get("channel"), method == "chat.postMessage"
	i := slices.IndexFunc(s.messages, func(m *Message) bool { return m.byApp && m.Channel == channel && m.TS == form.Get("ts") })
	switch {
	case posting && slices.ContainsFunc(s.users, func(u User) bool { return u.ID == channel }):
		channel = DirectTo(channel)
	case posting && !strings.HasPrefix(channel, "C"):
		return &answer{Error: "channel_not_found"}
	case !posting && i < 0:
		s.tb.Errorf("Slack has no message %s in %s to update", form.Get("ts"), channel)
		return &answer{Error: "message_not_found"}
	}
	if !s.admit(w, channel) {
		return nil
	}
	if !posting {
		s.messages[i].Surface = surface
		s.messages[i].Updates++
		return &answer{Channel: channel, TS: s.messages[i].TS}
	}
	m := s.add(channel, surface)
	m.byApp = true
	return &answer{Channel: channel, TS: m.TS}
}
