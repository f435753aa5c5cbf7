package plan

// chain is jobs whose blocks may overlap. One core reads them in order, so that the later block counts.
type chain struct{ firstJob, endJob int }

// addChains cuts the jobs of the request just added into chains. One ends
// where all blocks so far lie before all later ones along the first axis.
func (p *Plan) addChains(r *Request) {
	type slab struct {
		chain
		start, end int
	}
	var slabs []slab
	firstJob := len(p.jobs) - len(p.cover.blocks)
	for i, block := range p.cover.blocks {
		box := r.Variable.Boxes.At(block)
		s := slab{chain{firstJob + i, firstJob + i + 1}, box.Start[0], box.Start[0] + box.Count[0]}
		for len(slabs) > 0 && slabs[len(slabs)-1].end > s.start {
			last := slabs[len(slabs)-1]
			slabs = slabs[:len(slabs)-1]
			s.firstJob = last.firstJob
			s.start = min(s.start, last.start)
			s.end = max(s.end, last.end)
		}
		slabs = append(slabs, s)
	}
	for _, s := range slabs {
		if s.endJob-s.firstJob > 1 {
			p.chains = append(p.chains, s.chain)
		}
	}
}

// chainCursor goes through the chains beside the jobs.
type chainCursor []chain

// at returns the chain that has a job, if one does. Each call must be for a later job.
func (c *chainCursor) at(job int) (_ chain, isChained bool) {
	for len(*c) > 0 && (*c)[0].endJob <= job {
		*c = (*c)[1:]
	}
	if len(*c) == 0 || job < (*c)[0].firstJob {
		return chain{}, false
	}
	return (*c)[0], true
}
