package ui

import (
	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/problem"
)

// Refuse is Refusal for a page that is shown with or without an error: it gives the page the problem's status.
// It returns nil for nil.
func (page *Page) Refuse(c *gin.Context, err error) *problem.Problem {
	if err == nil {
		return nil
	}
	p := Refusal(c, err)
	page.Status = p.Status
	return p
}
