package policy

import (
	"maps"
	"slices"
)

// capability is a row of the tier table: the tier of its tools, and the tools that only read.
type capability struct {
	tier  Tier
	reads []string
}

var capabilities = map[string]capability{
	"web_search":          {tier: TierRead},
	"knowledge_retrieval": {tier: TierRead},
	"files":               {tier: TierAct, reads: []string{"ls", "read", "stat", "exists"}},
	"memory":              {tier: TierAct, reads: []string{"recall"}},
	"http_client":         {tier: TierAct},
	"code_runner":         {tier: TierAct},
	"browser":             {tier: TierAct},
	"sandbox":             {tier: TierPrivileged},
	"computer":            {tier: TierPrivileged},
	"plugin_builder":      {tier: TierPrivileged},
	"skill_builder":       {tier: TierPrivileged},
	"workflow_builder":    {tier: TierPrivileged},
}

// Capabilities lists the names that a source's capability may have, sorted.
func Capabilities() []string { return slices.Sorted(maps.Keys(capabilities)) }

// TierOf returns a tool's tier. With no capability a tool is act, whatever it says about itself, and with an unknown
// one it is privileged. trustReads gives the read tier to act tools whose behaviour is read; it never lowers privileged.
func TierOf(capability, tool string, behaviour Behaviour, trustReads bool) Tier {
	row, known := capabilities[capability]
	switch {
	case capability == "":
		row.tier = TierAct
	case !known:
		return TierPrivileged
	}
	if slices.Contains(row.reads, tool) || (row.tier == TierAct && trustReads && behaviour == BehaviourRead) {
		return TierRead
	}
	return row.tier
}
