# The prompt is "KEY LINES KIND". Every line names its job and attempt, so that
# output in the wrong place shows. A held job waits after its first line until
# the file KEY or KEY.ATTEMPT exists, or the test's folder is gone.
read -r key lines kind
echo "$key $AGORA_ATTEMPT" >>runs
line=1
while :; do
	echo "$key attempt $AGORA_ATTEMPT line $line"
	[ "$line" -lt "$lines" ] || break
	line=$((line + 1))
	sleep 0.08
	while [ "$kind" = held ] && [ -e runs ] && [ ! -e "$key" ] && [ ! -e "$key.$AGORA_ATTEMPT" ]; do
		sleep 0.2
	done
done
if [ "$kind" = failing ]; then
	echo "$key attempt $AGORA_ATTEMPT gave up" >&2
	exit 1
fi
