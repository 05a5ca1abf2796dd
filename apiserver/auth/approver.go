package auth

import (
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/identity"
)

// ApproverHeader carries a person's token beside an agent's key, on the doors where a decision travels
// in the agent's own conversation.
const ApproverHeader = "Holdpoint-Approver"

var (
	errNoApprover = fault.New(fault.Forbidden, "approver_required",
		"An agent's key decides nothing. Send a personal token with the decide scope in the header "+ApproverHeader+", or decide in the portal.")
	errBadApprover = fault.New(fault.Forbidden, "approver_invalid",
		"The header "+ApproverHeader+" does not hold a working personal token of this workspace, so nothing was decided.")
)

// Approver returns the person whose token came beside the key that the guard let in. No cookie stands in for it.
func (g *Guard) Approver(c *gin.Context) (*identity.Person, error) {
	token := strings.TrimPrefix(c.GetHeader(ApproverHeader), "Bearer ")
	if token == "" {
		return nil, errNoApprover
	}
	if !strings.HasPrefix(token, account.TokenPrefix) {
		return nil, errBadApprover
	}
	person, err := g.accounts.ByToken(c.Request.Context(), token)
	if fault.KindOf(err) == fault.Unauthenticated || err == nil && person.Workspace != CallerOf(c).Workspace.Name {
		return nil, errBadApprover
	}
	return person, err
}

// AsApprover runs decide as the request's Approver, and journals a refusal. Those doors report one
// inside a reply of status 200, where the guard's middleware cannot see it.
func (g *Guard) AsApprover(c *gin.Context, decide func(*identity.Person) error) error {
	person, err := g.Approver(c)
	if err != nil {
		g.journalRefusal(c, CallerOf(c), nil, err)
		return err
	}
	err = decide(person)
	g.journalRefusal(c, nil, person, err)
	return err
}
