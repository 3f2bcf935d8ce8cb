package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxConfirmations lets a file system and two volumes on it each ask in turn.
const maxConfirmations = 3

// Result is what came of a sequence.
type Result struct {
	// Violation is nil if every invariant held.
	Violation *Violation
	// Sequence ends at the step that broke an invariant, and has its faults pinned to the calls that they hit.
	Sequence Sequence
	Log      []string
	// Counts says how often each kind of thing happened, to show that sequences reach what they are meant to.
	Counts map[string]int
}

// Runner runs sequences in one World, one at a time.
type Runner struct {
	world  World
	starts map[string]savedStart
}

type savedStart struct {
	restore   func()
	delivered map[string]delivery
}

// NewRunner returns a Runner.
func NewRunner(world World) *Runner { return &Runner{world, map[string]savedStart{}} }

// run is one sequence under way.
type run struct {
	*Runner
	Result
	site      Site
	program   Program
	history   *history
	inventory Inventory
	step      Step
	last      event
	names     stackNames
	// transforms are the stack's. A revert leaves them as they are.
	transforms []string
	// lostNamespace is set once one has been deleted by hand.
	lostNamespace bool
	// planHidRefusal is set if the last update needed the excuse ExcusedPlan.
	planHidRefusal bool
}

// Run stops at the first violation.
func (r *Runner) Run(sequence Sequence) Result {
	s := &run{Runner: r, site: r.world.Reset(), program: Program{}, names: stackNames{}, Result: Result{Counts: map[string]int{}}}
	s.history, s.inventory = newHistory(s.site), r.world.Inventory()
	for i, words := range sequence {
		text := strings.Join(words, " ")
		s.Sequence = append(s.Sequence, slices.Clone(words))
		s.logf("step %d: %s", i+1, text)
		var err error
		if s.step, err = parseStep(words); err != nil {
			s.Violation = &Violation{"well-formed", err.Error()}
		} else if s.step.InSecondStack {
			s.takeSecondStacksStep()
		} else if saver, saves := r.world.(Saver); saves && i == 0 && slices.Contains(starts, text) {
			s.start(text, saver)
		} else {
			s.takeStep()
		}
		if s.Violation != nil || s.last.EngineDamage {
			break
		}
	}
	return s.Result
}

func (r *run) logf(format string, args ...any) { r.Log = append(r.Log, fmt.Sprintf(format, args...)) }

// start takes a first step only once, and from then on restores its result.
func (r *run) start(text string, saver Saver) {
	saved, known := r.starts[text]
	if !known {
		r.step.Expect = "success"
		if r.takeStep(); r.Violation == nil {
			r.starts[text] = savedStart{saver.Save(), r.last.delivered}
		}
		return
	}
	r.edit()
	saved.restore()
	r.record(event{Operation: Operation{Command: Up}, delivered: saved.delivered})
}

func (r *run) edit() {
	if r.step.Revert {
		r.program = r.history.deployed.clone()
		r.undoRenames()
	}
	if r.step.Transforms != nil {
		r.transforms = slices.DeleteFunc(slices.Clone(r.step.Transforms), func(kind string) bool { return kind == "" })
	}
	for _, selector := range r.step.Aliases {
		r.alias(selector)
	}
	for _, selector := range r.step.Unaliased {
		r.renameWithoutAlias(selector)
	}
	for _, edit := range r.step.Edits {
		r.program.apply(edit, r.site, r.history.fileSystemOf)
	}
}

func (r *run) takeStep() {
	for _, selector := range r.step.Outsiders {
		r.addOutsider(selector)
	}
	for _, selector := range r.step.Drifts {
		r.drift(selector)
	}
	for _, name := range r.step.Renames {
		r.rename(name)
	}
	for _, selector := range r.step.Forgets {
		r.forget(selector, true)
	}
	for _, selector := range r.step.Cuts {
		r.forget(selector, false)
	}
	if r.step.Refresh {
		r.operate(Operation{Command: Refresh, Flags: Flags{RunProgram: r.step.Flags.RunProgram}})
	}
	if r.last.EngineDamage {
		return
	}
	r.edit()
	wasHealthy := r.history.healthy()
	r.attempt()
	for range maxConfirmations {
		if !r.step.Confirm || r.Violation != nil || r.last.EngineDamage || !r.confirm() {
			break
		}
		r.attempt()
	}
	if r.Violation == nil && !r.asExpected() {
		r.Violation = &Violation{"as-expected", "the step did not end in " + r.step.Expect}
	}
	if r.Violation == nil && r.last.complete() {
		r.requireRepair()
	}
	// An update that changes nothing on a healthy stack leaves it as the last such preview found it.
	if r.Violation == nil && r.last.complete() && (r.last.Changes != nil || !wasHealthy) {
		r.requireSettled()
	}
}

func (r *run) attempt() {
	operation := Operation{Command: Up, Flags: r.resolved(r.step.Flags), Fault: r.step.Fault}
	operation.RunProgram = operation.RunProgram && r.step.Destroy
	if r.step.Destroy {
		operation.Command, operation.Replaces, operation.Plan = Destroy, nil, false
	} else if r.step.Previews || operation.Plan {
		preview := operation
		preview.Command = Preview
		if r.operate(preview); r.last.Failed {
			return
		}
	}
	if r.operate(operation); r.planHidRefusal {
		r.requireHiddenRefusal(operation)
	}
}

// confirm sets the tokens that the last operation printed, and reports whether any is new.
func (r *run) confirm() (isNew bool) {
	for name, asked := range refusalsIn(r.last.Outcome) {
		if settings := r.program[name]; settings != nil && settings[tokenSetting] != asked.token {
			settings[tokenSetting], isNew = asked.token, true
			r.history.since.consents = append(r.history.since.consents, asked)
			r.Counts["confirmation"]++
		}
	}
	return isNew
}

func (r *run) asExpected() bool {
	switch r.step.Expect {
	case "":
		return true
	case "success":
		return !r.last.Failed
	case "failure":
		return r.last.Failed
	}
	return r.last.Failed && r.last.says("["+r.step.Expect+"]")
}

func (r *run) requireSettled() {
	update := r.last
	r.step.Unknowns = nil
	if r.operate(Operation{Command: Preview, Fault: update.lastingDenial()}); r.Violation == nil {
		if r.Violation = settled(r.last.Outcome); r.Violation != nil && foundOtherThroughput(update, r.last) {
			r.Violation, r.Counts[ExcusedStale] = nil, 1
		}
	}
	r.last = update
}

// operate runs the engine, unless an invariant is already broken.
func (r *run) operate(operation Operation) {
	if r.Violation != nil {
		return
	}
	// The engine would panic, as tests/contract shows, and take the other sequences of this process with it.
	if operation.RunProgram && (operation.Command == Refresh || operation.Partial()) && r.awaitsAlias() {
		r.Counts[CutShort], r.last = 1, event{Outcome: Outcome{Failed: true, EngineDamage: true}}
		r.logf("  the engine cannot run the program for this %s while a rename is unfinished, so the sequence ends", operation.Command)
		return
	}
	fault := r.step.Fault
	program := &deployment{
		site: r.site, program: r.program.clone(), unknowns: r.step.Unknowns, names: maps.Clone(r.names), delivered: map[string]delivery{},
		transforms: r.transforms, commit: fmt.Sprint("step-", len(r.Sequence)),
		impatient: r.lostNamespace || fault != nil && fault.Lasts() && strings.HasPrefix(fault.Calls, "api/"),
	}
	operation.Program = program.run
	operation.Undeployed = !r.history.healthy() || !r.history.isAsDeployed(r.program) || r.awaitsAlias()
	outcome := r.world.Run(operation)
	r.describe(operation, outcome)
	if outcome.Struck != nil && operation.Fault == fault {
		words := r.Sequence[len(r.Sequence)-1]
		words[slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "fail=") })] = outcome.Struck.String()
	}
	e := event{Operation: operation, Outcome: outcome, opaqueTags: program.tagsNotSeen()}
	// A refresh or a destroy gives the program what is in the state, and deploys nothing with it.
	if !operation.RunProgram {
		e.delivered = program.deliveries()
	}
	r.record(e)
}

func (r *run) record(e event) {
	e.site, e.step, e.program = r.site, r.step, r.program.ignoringChanges(r.history.remembered())
	e.names, e.protectsAll = maps.Clone(r.names), slices.Contains(r.transforms, protectAll)
	e.unknowable, e.askedFor = r.history.unknowable(e), r.history.askedFor
	e.deployed, e.afterDenial = r.history.deployed, r.history.afterDenial
	e.before, e.after = r.inventory, r.world.Inventory()
	maps.Copy(r.history.views, e.after.AccessPoints)
	r.inventory, r.last = e.after, e
	if r.Violation = r.history.judge(e); r.Violation == nil {
		r.countExcuses(e)
		r.history.note(e, r.world.URNs)
	}
}

func (r *run) describe(operation Operation, outcome Outcome) {
	summary := string(operation.Command) + " succeeded"
	if outcome.Failed {
		summary = string(operation.Command) + " failed"
	}
	r.Counts[summary]++
	r.logf("  %s: %s", summary, strings.Join(outcome.Changes, ", "))
	if selected := slices.Concat(operation.Targets, operation.Excludes, operation.Replaces); selected != nil {
		r.logf("    selected: %v", selected)
	}
	if outcome.EngineDamage {
		r.Counts[CutShort] = 1
		r.logf("    the engine has damaged the state, so the sequence ends")
	}
	if outcome.Struck != nil {
		r.Counts["fault struck"]++
		r.logf("    struck: %s", outcome.Struck)
	}
	for _, diagnostic := range outcome.Errors {
		r.logf("    error: %s %s", componentOf(diagnostic.URN), strings.Join(strings.Fields(diagnostic.Text), " "))
	}
}

// Report describes a violation, and how to repeat it.
func (r Result) Report() string {
	return fmt.Sprintf("%s: %s\nEKSEFS_REPLAY='%s'\n%s", r.Violation.Invariant, r.Violation.Detail, r.Sequence, strings.Join(r.Log, "\n"))
}
