//go:build linux

package main

// #include "failure.h"
import "C"

// listInSteps is the whole of an export that lists what a dataset has in the selected steps.
func listInSteps[T any](reader C.paso_dataset, c *C.paso_selection, list **T, count *C.size_t, fill func(*dataset, selectors, output[T]) error) *C.paso_failure {
	out, mistake := newOutput(list, count)
	return withDataset(reader, func(d *dataset) error {
		if mistake != nil {
			return d.named(mistake)
		}
		var steps selectors
		if err := steps.takeSteps(orEverything(c)); err != nil {
			return d.named(err)
		}
		return fill(d, steps, out)
	})
}

//export paso_go_variables
func paso_go_variables(reader C.paso_dataset, c *C.paso_selection, variables **C.paso_variable_info, count *C.size_t) *C.paso_failure {
	return listInSteps(reader, c, variables, count, func(d *dataset, steps selectors, out output[C.paso_variable_info]) error {
		infos, err := d.engine.WithContext(callContext()).Variables(steps.list()...)
		if err != nil && !isSkippedDamage(c, err) {
			return err
		}
		size := listSize[C.paso_variable_info](len(infos))
		for i := range infos {
			size += infoSize(&infos[i])
		}
		r, err := newResult(size)
		if err != nil {
			return d.named(err)
		}
		list := newList[C.paso_variable_info](r, len(infos))
		for i := range infos {
			r.info(&list[i], &infos[i])
		}
		out.deliver(r, len(list))
		return nil
	})
}

//export paso_go_summaries
func paso_go_summaries(reader C.paso_dataset, c *C.paso_selection, summaries **C.paso_summary, count *C.size_t) *C.paso_failure {
	return listInSteps(reader, c, summaries, count, func(d *dataset, steps selectors, out output[C.paso_summary]) error {
		found, err := d.engine.WithContext(callContext()).Summaries(steps.list()...)
		if err != nil && !isSkippedDamage(c, err) {
			return firstOf(err)
		}
		size := listSize[C.paso_summary](len(found))
		for i := range found {
			size += infoSize(&found[i].Info)
		}
		r, err := newResult(size)
		if err != nil {
			return d.named(err)
		}
		list := newList[C.paso_summary](r, len(found))
		for i := range found {
			r.info(&list[i].info, &found[i].Info)
			list[i].step_count = C.size_t(len(found[i].Steps))
			setBounds(&list[i].bounds, found[i].Min, found[i].Max)
		}
		out.deliver(r, len(list))
		return nil
	})
}

//export paso_go_members
func paso_go_members(reader C.paso_dataset, members **C.paso_member, count *C.size_t) *C.paso_failure {
	out, mistake := newOutput(members, count)
	return withDataset(reader, func(d *dataset) error {
		if mistake != nil {
			return d.named(mistake)
		}
		found := d.engine.Members()
		size := listSize[C.paso_member](len(found))
		for _, m := range found {
			size += textSize(m.Path)
		}
		r, err := newResult(size)
		if err != nil {
			return d.named(err)
		}
		list := newList[C.paso_member](r, len(found))
		for i, m := range found {
			list[i] = C.paso_member{
				path:       r.text(m.Path),
				first_step: C.size_t(m.FirstStep),
				step_count: C.size_t(m.Steps),
				unfinished: flag(m.Dataset.Unfinished),
			}
		}
		out.deliver(r, len(list))
		return nil
	})
}

//export paso_go_steps
func paso_go_steps(h C.paso_variable, steps **C.size_t, count *C.size_t) *C.paso_failure {
	out, mistake := newOutput(steps, count)
	return withArray(h, func(a *array) error {
		if mistake != nil {
			return a.named(mistake)
		}
		numbers, err := a.Steps(callContext())
		if err != nil {
			return err
		}
		r, err := newResult(listSize[int](len(numbers)))
		if err != nil {
			return a.named(err)
		}
		r.sizes(numbers)
		out.deliver(r, len(numbers))
		return nil
	})
}

//export paso_go_survey
func paso_go_survey(reader C.paso_dataset) *C.paso_failure {
	return withDataset(reader, func(d *dataset) error { return d.survey(callContext()) })
}

//export paso_go_periods
func paso_go_periods(h C.paso_variable, periods **C.paso_period, count *C.size_t) *C.paso_failure {
	out, mistake := newOutput(periods, count)
	return withArray(h, func(a *array) error {
		if mistake != nil {
			return a.named(mistake)
		}
		found, err := a.periods(callContext())
		if err != nil {
			return err
		}
		size := listSize[C.paso_period](len(found))
		for i := range found {
			size += layoutSize(found[i].info.Layout)
		}
		r, err := newResult(size)
		if err != nil {
			return a.named(err)
		}
		list := newList[C.paso_period](r, len(found))
		for i := range found {
			p := &found[i]
			list[i] = C.paso_period{
				first_step: C.size_t(p.firstStep),
				step_count: C.size_t(p.stepCount),
				damaged:    flag(p.isDamaged),
				blocks:     C.size_t(p.blocks),
			}
			setInfo(&list[i].info, &p.info)
			list[i].info.layout = r.layout(p.info.Layout)
		}
		out.deliver(r, len(list))
		return nil
	})
}

//export paso_go_min_max
func paso_go_min_max(h C.paso_variable, c *C.paso_selection, bounds *C.paso_bounds) *C.paso_failure {
	return withArray(h, func(a *array) error {
		if bounds == nil {
			return a.named(isNull("the place for the bounds"))
		}
		*bounds = C.paso_bounds{}
		var s selectors
		if err := s.takeBlockAndSteps(orEverything(c)); err != nil {
			return a.named(err)
		}
		least, greatest, err := a.MinMax(callContext(), s.list()...)
		if err == nil {
			setBounds(bounds, least, greatest)
		}
		return err
	})
}
