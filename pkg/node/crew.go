package node

import "sync"

// crew runs functions at once, on goroutines that it keeps for the next. A new
// goroutine's stack would be copied several times as an attempt grew it.
type crew struct {
	next    chan func() // members with nothing to do receive from it
	members sync.WaitGroup
}

func newCrew() crew { return crew{next: make(chan func())} }

// run is like tasks.Go(f).
func (c *crew) run(tasks *sync.WaitGroup, f func()) {
	tasks.Add(1)
	task := func() {
		defer tasks.Done()
		f()
	}
	select {
	case c.next <- task:
	default:
		c.members.Add(1)
		go c.serve(task)
	}
}

// serve is one member. Between tasks it keeps nothing of the last, such as its prompt.
func (c *crew) serve(first func()) {
	defer c.members.Done()
	first()
	for task := range c.next {
		task()
	}
}

// dismiss follows the last run, and returns when the goroutines have ended.
func (c *crew) dismiss() {
	close(c.next)
	c.members.Wait()
}
