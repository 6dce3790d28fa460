# An agent that does what its prompt's first word says.
prompt=$(cat)
printf 'You said: '
case "$prompt" in
hang*) sleep 600 ;;
slow*) sleep "${prompt#slow }" ;;
fail*) echo "out of order" >&2; exit 3 ;;
esac
printf '%s' "$prompt"
