package turns

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/store"
)

// Report says in text how a call ended: the tool's own words if it succeeded as asked, and otherwise a JSON object
// with the status, the reason, and the note and edits of the person who decided.
func (c *Call) Report() string {
	o := c.Outcome
	if o == nil {
		return `{"status":"unknown","message":"This call had not ended when its turn was last heard of. It may have run; do not repeat it unasked."}`
	}
	if o.Status == store.CallSucceeded && o.Note == "" && len(o.Edits) == 0 {
		return cmp.Or(c.ResultText(), `{"status":"succeeded"}`)
	}
	// Nothing in it can fail to be written.
	report, _ := json.Marshal(struct {
		Status  store.CallStatus `json:"status"`
		Reason  string           `json:"reason,omitempty"`
		Message string           `json:"message,omitempty"`
		Note    string           `json:"note,omitempty"`
		Edits   []jsontext.Value `json:"edits,omitempty"`
		Result  string           `json:"result,omitempty"`
	}{o.Status, o.Reason, o.Message, o.Note, o.Edits, c.ResultText()}, asSent)
	return string(report)
}

// ResultText returns the text of an ended call's result. Content that is not text is only named.
func (c *Call) ResultText() string {
	var result struct {
		Content []struct {
			Type     string `json:"type"`
			Text     string `json:"text"`
			URI      string `json:"uri"`
			Resource struct {
				Text string `json:"text"`
			} `json:"resource"`
		} `json:"content"`
		Structured jsontext.Value `json:"structuredContent"`
	}
	if json.Unmarshal(c.Outcome.Result, &result, asSent) != nil {
		return string(c.Outcome.Result)
	}
	var texts []string
	for _, item := range result.Content {
		if text := cmp.Or(item.Text, item.Resource.Text, item.URI); text != "" || item.Type == "text" {
			texts = append(texts, text)
		} else {
			texts = append(texts, "["+item.Type+"]")
		}
	}
	return cmp.Or(strings.Join(texts, "\n"), string(result.Structured))
}
