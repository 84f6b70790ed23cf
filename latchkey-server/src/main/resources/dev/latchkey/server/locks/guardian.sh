# Signals a command for the JVM, and kills it if the JVM dies, since its lease then runs out.
#
# The argument is a mark in the command's environment. On Linux it finds processes that the JVM never got to name.
#
# Each line of input is a request and process ids; a negative id is a process group.
#   watch IDS    kill these, and all that are marked, if the input ends
#   sweep        kill all that are marked now, and print a line
#   leave        end, and kill nothing
#   SIGNAL IDS   send this signal now, and print whether any of them was there

trap '' HUP INT QUIT TERM TSTP PIPE
mark=$1

# Several rounds, since a process can start another between being found and being killed.
sweep() {
  for _ in 1 2 3 4 5; do
    for id in $(grep -zlF -- "$mark" /proc/[0-9]*/environ | cut -d / -f 3); do
      kill -KILL "-$id" "$id"
    done
  done
}

watched=
while read -r request ids; do
  case $request in
  watch) watched=$ids ;;
  sweep)
    sweep
    echo
    ;;
  leave) exit ;;
  *)
    found=no
    for id in $ids; do
      kill "-$request" "$id" && found=yes
    done
    echo "$found"
    ;;
  esac
done
for id in $watched; do
  kill -KILL "$id"
done
# A process that is just starting a program shows no mark for a moment.
for pause in 0 1 2; do
  sleep "$pause"
  sweep
done
