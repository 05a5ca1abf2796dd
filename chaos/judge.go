package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/holdpoint/holdpoint/chaos/check"
)

const findingsShown = 20

// brokenPromises is the error of a trial that ran to its end.
type brokenPromises []check.Finding

func (b brokenPromises) Error() string { return fmt.Sprintf("the checker has %d findings", len(b)) }

// judge adds the files to the evidence, once every process has ended, and prints what the checker makes of it.
func (s *site) judge() (err error) {
	if s.evidence.Runs, err = readRuns(filepath.Join(s.dir, upstreamLog)); err != nil {
		return err
	}
	// Every other file counts: logs, spools, and the databases of PostgreSQL and Temporal themselves.
	files := os.DirFS(s.dir)
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path != upstreamLog {
			s.evidence.Texts[path], err = fs.ReadFile(files, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	describe(&s.evidence)

	findings, counts := s.evidence.Findings(), tally{}
	for _, breach := range check.Breaches {
		counts[string(breach)] = 0
	}
	for _, finding := range findings {
		counts[string(finding.Breach)]++
	}
	counts.print("Findings")
	if len(findings) == 0 {
		return nil
	}
	for _, finding := range findings[:min(len(findings), findingsShown)] {
		fmt.Println(finding)
	}
	return brokenPromises(findings)
}

func describe(e *check.Evidence) {
	ran := map[string]bool{}
	for _, run := range e.Runs {
		ran[run.Ticket] = true
	}
	ends, unanswered := map[check.Verdict]tally{check.Hold: {}, check.Allow: {}, check.Deny: {}}, 0
	for _, errand := range e.Errands {
		end := "no answer"
		if len(errand.Told) > 0 {
			end = errand.Told[len(errand.Told)-1].Status
		}
		if (end == "unknown" || end == "no answer") && ran[errand.Ticket] {
			end += ", and had run"
		}
		ends[errand.Verdict][end]++
		unanswered += errand.Unanswered
	}
	ends[check.Hold].print("Held calls")
	ends[check.Allow].print("Allowed calls")
	ends[check.Deny].print("Calls that a rule denies")
	fmt.Printf("\n%d runs at the upstream, %d journal events, %d requests for a call unanswered, %d files searched for the marker\n",
		len(e.Runs), len(e.Journal), unanswered, len(e.Texts))
}

// tally counts things by name.
type tally map[string]int

func (t tally) print(title string) {
	total := 0
	for _, count := range t {
		total += count
	}
	fmt.Printf("\n%s: %d\n", title, total)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Printf("%8d  %s\n", t[name], name)
	}
}
