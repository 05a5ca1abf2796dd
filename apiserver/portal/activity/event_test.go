package activity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

func TestEventsReadAsPlainWords(t *testing.T) {
	t.Parallel()
	require.Equal(t, "To the callback of the agent support", addressed(&holdpointv1.Delivery{Medium: "callback", Recipient: "the callback of the agent support"}))
	require.Equal(t, "Email to finance@example.com", addressed(&holdpointv1.Delivery{Medium: "email", Recipient: "finance@example.com"}))
	require.Equal(t, "By admin@example.com in the portal", answered(&holdpointv1.Resolution{DecidedBy: "admin@example.com", Channel: "portal", OtherChannel: true}))
	for method, want := range map[string]string{"invitation_link": "Session, by invitation link", "": "Session"} {
		require.Equal(t, want, event{journal.Change(&identity.Person{}, "sign_in", "session", method)}.subject())
	}
}
