package dev.latchkey.server.locks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A command and all that it starts. One thread uses it.
 *
 * <p>A process whose parent has ended is no longer a descendant, so there are three nets. Descendants are remembered each
 * time {@link #survey} sees them. Where {@code setsid} exists, the command leads a process group, which its orphans stay
 * in; not at a terminal, which that would cut it off from. And its environment carries a mark that the keeper knows
 * beforehand, so this process may be killed before it has even learned the command's id.
 */
final class ProcessTree implements AutoCloseable {
    private static final long POLL_MILLIS = 20;

    private final Keeper keeper;
    private final Process root;
    private final boolean leadsGroup;
    private final Set<ProcessHandle> members = new LinkedHashSet<>();

    /** The command could not be started. */
    static final class NotStartedException extends Exception {
        private static final long serialVersionUID = 1L;

        final boolean notFound;

        NotStartedException(IOException cause) {
            super(cause.getMessage(), cause);
            notFound = String.valueOf(cause.getMessage()).contains("No such file");
        }
    }

    ProcessTree(ProcessBuilder command) throws IOException, NotStartedException {
        List<String> setsid = Stream.of("/usr/bin/setsid", "/bin/setsid")
                .filter(path -> Files.isExecutable(Path.of(path)))
                .limit(1)
                .toList();
        // A name of its own, so that a run within a run adds its mark to the outer one's.
        String mark = Keeper.MARK_PREFIX + UUID.randomUUID().toString().replace("-", "");
        command.environment().put(mark, "1");
        keeper = new Keeper(setsid, mark);
        leadsGroup = !setsid.isEmpty() && !Terminal.isAttached();
        if (leadsGroup) {
            command.command().addAll(0, List.of(setsid.get(0), "--"));
        }
        try {
            root = command.inheritIO().start();
        } catch (IOException e) {
            keeper.close();
            throw new NotStartedException(e);
        }
        members.add(root.toHandle());
        keeper.watch(ids());
    }

    /** Completes with the command's exit code, which is 128 and the signal's number if one ended it. */
    CompletableFuture<Integer> exit() {
        return root.onExit().thenApply(Process::exitValue);
    }

    void signalCommand(String name) {
        if (root.isAlive()) {
            keeper.signal(name, List.of(root.pid()));
        }
    }

    void survey() {
        members.removeIf(member -> !member.isAlive());
        Set<ProcessHandle> seen = new LinkedHashSet<>();
        for (ProcessHandle member : members) {
            if (!seen.contains(member)) {
                member.descendants().forEach(seen::add);
            }
        }
        members.addAll(seen);
        keeper.watch(ids());
    }

    /** Asks every member to end, and kills those that are left after the grace. */
    void end(Duration grace) throws InterruptedException {
        survey();
        keeper.signal("TERM", oncePerMember());
        long startNanos = System.nanoTime();
        while (keeper.signal("0", ids()) && grace.compareTo(Duration.ofNanos(System.nanoTime() - startNanos)) > 0) {
            Thread.sleep(POLL_MILLIS);
            survey();
        }
        // Stopped first, so that none can start a child between the last survey and the kill.
        keeper.signal("STOP", ids());
        survey();
        keeper.signal("KILL", ids());
        keeper.killMarked();
        members.forEach(ProcessHandle::destroyForcibly);
        root.waitFor();
    }

    /** A second TERM would break off the clean-up that the first began. Those that left the group get only the kill. */
    private List<Long> oncePerMember() {
        return leadsGroup ? List.of(-root.pid()) : ids();
    }

    private List<Long> ids() {
        List<Long> ids = new ArrayList<>();
        if (leadsGroup) {
            ids.add(-root.pid());
        }
        members.forEach(member -> ids.add(member.pid()));
        return ids;
    }

    /** Lets go of whatever still runs. */
    @Override
    public void close() {
        keeper.close();
    }
}
