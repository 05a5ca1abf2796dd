package journal

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// MaxCSVRows is where an export stops.
const MaxCSVRows = 10000

var columns = []struct {
	name  string
	value func(Entry) string
}{
	{"at", func(e Entry) string { return e.At.Format(time.RFC3339Nano) }},
	{"id", Entry.GetId},
	{"kind", Entry.GetKind},
	{"outcome", Entry.GetOutcome},
	{"reason", Entry.GetReason},
	{"user", Entry.GetUser},
	{"agent", Entry.GetAgent},
	{"channel", Entry.GetChannel},
	{"server", Entry.GetServer},
	{"source", Entry.GetSource},
	{"tool", Entry.GetTool},
	{"tier", Entry.GetTier},
	{"behaviour", Entry.GetBehaviour},
	{"rule", Entry.GetRule},
	{"unenforced", Entry.GetUnenforced},
	{"call_id", Entry.GetCallId},
	{"approval_id", Entry.GetApprovalId},
	{"thread_id", Entry.GetThreadId},
	{"run_id", Entry.GetRunId},
	{"decided_by", func(e Entry) string { return e.GetResolution().GetDecidedBy() }},
	{"decided_from", func(e Entry) string { return e.GetResolution().GetChannel() }},
	{"other_channel", func(e Entry) string {
		if e.GetResolution() == nil {
			return ""
		}
		return strconv.FormatBool(e.GetResolution().GetOtherChannel())
	}},
	{"note", func(e Entry) string { return e.GetResolution().GetNote() }},
	{"action", func(e Entry) string { return e.GetManagement().GetAction() }},
	{"resource", func(e Entry) string { return e.GetManagement().GetResource() }},
	{"name", func(e Entry) string { return e.GetManagement().GetName() }},
	{"message", Entry.GetMessage},
}

// WriteCSV writes up to MaxCSVRows entries. If there are more, a last row says so.
func WriteCSV(w io.Writer, entries []Entry) error {
	rows := make([][]string, 0, len(entries)+1)
	addRow := func(cell func(column int) string) {
		row := make([]string, len(columns))
		for i := range row {
			row[i] = cell(i)
		}
		rows = append(rows, row)
	}
	addRow(func(i int) string { return columns[i].name })
	for _, entry := range entries[:min(len(entries), MaxCSVRows)] {
		addRow(func(i int) string { return asText(columns[i].value(entry)) })
	}
	if len(entries) > MaxCSVRows {
		addRow(func(int) string { return "" })
		rows[len(rows)-1][0] = fmt.Sprintf("# truncated at %d rows; narrow the filter to export older events", MaxCSVRows)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// asText keeps a spreadsheet from reading a cell as a formula.
func asText(cell string) string {
	if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}
