package hub

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// nearness lists the reasons to wait, from the nearest to running.
var nearness = []agora.WaitReason{agora.WaitQueued, agora.WaitWorkspaceBusy, agora.WaitNodeFull, agora.WaitNodeOffline, agora.WaitAgentMissing}

// waitReason says why a pending dispatch is not running. For a pool, it is the
// reason of the agent that is nearest to taking it.
func (d *directory) waitReason(j *job) (reason agora.WaitReason, err error) {
	if j.queue == anyNode {
		reason, err = d.waitReasonInPool(j)
	} else if node, nodeErr := d.node(j.queue); nodeErr != nil {
		return "", nodeErr
	} else {
		reason, err = d.waitReasonOn(node, j)
	}
	if j.behind != 0 && reason != agora.WaitNodeOffline && reason != agora.WaitAgentMissing {
		reason = agora.WaitContextBusy
	}
	return reason, err
}

func (d *directory) waitReasonInPool(j *job) (agora.WaitReason, error) {
	nearest := agora.WaitAgentMissing
	ids, err := d.poolNodes(j.pool)
	for i := 0; err == nil && i < len(ids) && nearest != agora.WaitQueued; i++ {
		var node *agora.Node
		if node, err = d.node(ids[i]); node == nil || j.agentOn(node) == nil {
			continue
		}
		var reason agora.WaitReason
		if reason, err = d.waitReasonOn(node, j); slices.Index(nearness, reason) < slices.Index(nearness, nearest) {
			nearest = reason
		}
	}
	return nearest, err
}

func (d *directory) waitReasonOn(node *agora.Node, j *job) (agora.WaitReason, error) {
	if node == nil || node.Presence != agora.Online {
		return agora.WaitNodeOffline, nil
	}
	agent := j.agentOn(node)
	if agent == nil {
		return agora.WaitAgentMissing, nil
	}
	s := slots{free: node.Capacity.MaxConcurrent - node.Capacity.Active}
	exclusive := exclusiveWorkspace(node, agent, j.request)
	if exclusive != "" || j.request.ParentID != "" {
		if err := s.survey(d.q, node, nil); err != nil {
			return "", err
		}
	}
	switch {
	case s.room(&j.request) <= 0:
		return agora.WaitNodeFull, nil
	case !s.mayEnter(&j.request, exclusive):
		return agora.WaitWorkspaceBusy, nil
	}
	return agora.WaitQueued, nil
}
