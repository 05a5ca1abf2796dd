package service_test

import (
	"net/http"
	"testing"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestAMemberCannotTakeAServerNameThatOthersKeysStillUse(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, `{users: [{email: admin@example.com, role: owner}, {email: member@example.com}], agents: [{name: helper}], servers: [{name: gone}]}`)
	h.Key("admin@example.com", "helper", account.Reach{Servers: []string{"gone"}})
	h.DataDir().Do(http.MethodDelete, "/v1/servers/gone", "").Want(http.StatusOK)
	member := h.Session("member@example.com")
	member.Do(http.MethodPut, "/v1/servers/gone", `{}`).Want(http.StatusForbidden)
	member.Do(http.MethodPut, "/v1/servers/other", `{}`).Want(http.StatusOK)
}
