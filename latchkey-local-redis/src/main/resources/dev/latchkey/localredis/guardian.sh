# Cleans up after a JVM, however that JVM ends: the kernel then closes this script's input.
#
# $1     a folder to create now and delete at the end; may be empty
# input  one request per line: "watch PID", "forget PID" or "signal NAME"
# output "ok" once when ready, and once after each request

# A signal may reach the JVM and all its children, and the guardian must be the last to go.
trap '' HUP INT QUIT TERM PIPE

folder=$1
watched=

if [ -n "$folder" ]; then
  mkdir -m 700 "$folder" || exit 1
fi
echo ok

while read -r request argument; do
  case $request in
    watch) watched=$argument ;;
    forget) [ "$watched" = "$argument" ] && watched= ;;
    signal) [ -n "$watched" ] && kill -s "$argument" "$watched" 2>/dev/null ;;
  esac
  echo ok
done

# KILL is the one signal that also ends a stopped process.
[ -n "$watched" ] && kill -s KILL "$watched" 2>/dev/null
# A child that the server forked for a snapshot can add a file while the folder is being deleted.
[ -n "$folder" ] && { rm -rf "$folder" || { sleep 1; rm -rf "$folder"; }; }
exit 0
