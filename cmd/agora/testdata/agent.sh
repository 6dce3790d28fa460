#!/bin/sh
# An agent whose pace a test sets through files in its workspace. The prompt
# names the job. It counts aloud until JOB.go exists, and then says "done".
job=$(cat)
echo "$AGORA_ATTEMPT" >>"$job.runs"
n=0
while
	n=$((n + 1))
	echo "$n"
	echo "$n" >>"$job.said"
	[ ! -e "$job.go" ]
do
	[ -e "$job.runs" ] || exit 1 # the test is over
	sleep 0.05
done
printf done
: >"$job.done"
