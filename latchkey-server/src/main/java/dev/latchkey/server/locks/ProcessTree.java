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
 * A command and all the processes that it starts. One thread uses it.
 *
 * <p>A process whose parent has ended is no longer a descendant, so members are tracked in three ways. First, {@link
 * #findDescendants} remembers each one that it sees. Second, where {@code setsid} exists, the command leads a process
 * group, which its orphans stay in; this is skipped at a terminal, since the command would lose the terminal. Third,
 * its environment carries a mark that the guardian is given beforehand, so it is found even if this JVM is killed
 * before it has learned the command's id.
 */
final class ProcessTree implements AutoCloseable {
    private static final long POLL_MILLIS = 20;

    private final CommandGuardian guardian;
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
        String mark = CommandGuardian.MARK_PREFIX + UUID.randomUUID().toString().replace("-", "");
        command.environment().put(mark, "1");
        guardian = new CommandGuardian(setsid, mark);
        leadsGroup = !setsid.isEmpty() && !Terminal.isAttached();
        if (leadsGroup) {
            command.command().addAll(0, List.of(setsid.get(0), "--"));
        }
        try {
            root = command.inheritIO().start();
        } catch (IOException e) {
            guardian.close();
            throw new NotStartedException(e);
        }
        members.add(root.toHandle());
        guardian.watch(ids());
    }

    /** Completes with the command's exit code, which is 128 and the signal's number if one ended it. */
    CompletableFuture<Integer> exit() {
        return root.onExit().thenApply(Process::exitValue);
    }

    void signalCommand(String name) {
        if (root.isAlive()) {
            guardian.signal(name, List.of(root.pid()));
        }
    }

    void findDescendants() {
        members.removeIf(member -> !member.isAlive());
        Set<ProcessHandle> seen = new LinkedHashSet<>();
        for (ProcessHandle member : members) {
            if (!seen.contains(member)) {
                member.descendants().forEach(seen::add);
            }
        }
        members.addAll(seen);
        guardian.watch(ids());
    }

    /** Asks every member to end, and kills those that are left after the grace. */
    void end(Duration grace) throws InterruptedException {
        findDescendants();
        guardian.signal("TERM", oncePerMember());
        long startNanos = System.nanoTime();
        while (guardian.signal("0", ids()) && grace.compareTo(Duration.ofNanos(System.nanoTime() - startNanos)) > 0) {
            Thread.sleep(POLL_MILLIS);
            findDescendants();
        }
        // Stopped first, so that none can start a child between the last scan and the kill.
        guardian.signal("STOP", ids());
        findDescendants();
        guardian.signal("KILL", ids());
        guardian.killMarked();
        members.forEach(ProcessHandle::destroyForcibly);
        root.waitFor();
    }

    /**
     * Returns ids that reach each member once, since a second TERM would interrupt the clean-up that the first began.
     * Members that left the group get only the KILL.
     */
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

    /** Ends the guardian, and leaves any remaining processes running. */
    @Override
    public void close() {
        guardian.close();
    }
}
