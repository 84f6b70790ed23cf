package dev.latchkey.server.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A data folder that existed before, and that others can enter. */
class PrivacyTest {
    @TempDir
    Path path;

    @BeforeEach
    void openToAll() throws IOException {
        chmod(path, "rwxr-xr-x");
        System.setProperty("h2.bindAddress", "127.0.0.1");
    }

    @Test
    void othersCanReadNothingInItWhileTheLedgerIsOpen() throws Exception {
        DataFolder folder = new DataFolder(path).create();
        folder.redisFolder();
        try (DataFolder.Publication published = folder.publishRedisUrl("redis://:secret@127.0.0.1:1");
                Connection ledger = withAnOrder(folder.jdbcUrl());
                Connection byTheOldName = DriverManager.getConnection(releasesUrl())) {
            assertThat(orders(byTheOldName)).isEqualTo(1);
            assertNothingIsReadable();
            assertThat(modeOf(path)).isEqualTo("rwxr-xr-x");
        }
    }

    @Test
    void theLedgersServerIsOnLoopbackAndNeedsTheKey() throws Exception {
        Properties lock = new Properties();
        try (Connection ledger = withAnOrder(new DataFolder(path).jdbcUrl());
                Reader file = Files.newBufferedReader(path.resolve("h2/ledger.lock.db"))) {
            lock.load(file);
            assertThat(lock.getProperty("server")).matches("(localhost|127\\.0\\.0\\.1):\\d+");
            String server = "jdbc:h2:tcp://" + lock.getProperty("server") + "/";

            assertThatThrownBy(() -> DriverManager.getConnection(server + path.resolve("h2/ledger")))
                    .hasMessageContaining("Wrong user name or password");
        }
    }

    @Test
    void theReleasesFilesAreMovedOutOfReachAndStillOpen() throws Exception {
        withAnOrder(releasesUrl()).close();
        chmod(Files.writeString(path.resolve("ledger.trace.db"), "INSERT ann"), "rw-r--r--");
        chmod(Files.createDirectory(path.resolve("redis")), "rwxr-xr-x");
        DataFolder folder = new DataFolder(path);
        assertThat(folder.hasLedger()).isTrue();

        folder.create();

        assertNothingIsReadable();
        for (String url : new String[] {folder.jdbcUrl(), releasesUrl()}) {
            try (Connection ledger = DriverManager.getConnection(url)) {
                assertThat(orders(ledger)).isEqualTo(1);
                assertNothingIsReadable();
            }
        }
    }

    @Test
    void aLedgerThatTheReleaseHasOpenIsSharedWithCommandsButNotServed() throws Exception {
        DataFolder folder = new DataFolder(path);
        try (Connection release = withAnOrder(releasesUrl());
                Connection command = DriverManager.getConnection(folder.jdbcUrl())) {
            assertThat(orders(command)).isEqualTo(1);
            assertNothingIsReadable();
            assertThatThrownBy(folder::create).hasMessageContaining("Stop that process");
        }
    }

    @Test
    void aBackupThatFollowedTheLinkOpensButASecondLedgerIsNeverOverwritten() throws Exception {
        DataFolder folder = new DataFolder(path);
        withAnOrder(folder.jdbcUrl()).close();
        Path link = path.resolve("ledger.mv.db");
        Files.delete(link);
        Files.writeString(link, "another ledger");
        assertThatThrownBy(folder::create).hasMessageContaining("two ledgers");

        Files.copy(path.resolve("h2/ledger.mv.db"), link, REPLACE_EXISTING);
        try (Connection ledger = DriverManager.getConnection(folder.jdbcUrl())) {
            assertThat(orders(ledger)).isEqualTo(1);
        }
    }

    @Test
    void aCopyMadeThroughTheLinkIsPrivateToo(@TempDir Path backup) throws Exception {
        withAnOrder(new DataFolder(path).jdbcUrl()).close();

        Path copy = Files.copy(path.resolve("ledger.mv.db"), backup.resolve("ledger.mv.db"));

        assertThat(modeOf(copy)).isEqualTo("rw-------");
    }

    @Test
    void aFolderWithoutTheLinkGetsItBack() throws Exception {
        DataFolder folder = new DataFolder(path);
        withAnOrder(folder.jdbcUrl()).close();
        // As after a backup that skips links, or a kill just after the move.
        Files.delete(path.resolve("ledger.mv.db"));

        folder.create();

        try (Connection ledger = DriverManager.getConnection(releasesUrl())) {
            assertThat(orders(ledger)).isEqualTo(1);
        }
    }

    @Test
    void othersCannotReplaceItsEntries() throws IOException {
        chmod(path, "rwxrwxrwx");

        new DataFolder(path).create();

        assertThat(modeOf(path)).isEqualTo("rwxr-xr-x");
    }

    @Test
    void anEntryThatAnotherUserPutThereIsRefused() throws IOException {
        assumeTrue(Files.getAttribute(path, "unix:uid").equals(0), "Only root can give a file away.");
        Files.setAttribute(Files.createDirectory(path.resolve("h2")), "unix:uid", 65_534);
        Files.setAttribute(Files.createFile(path.resolve("redis.url")), "unix:uid", 65_534);

        assertThatThrownBy(new DataFolder(path)::jdbcUrl).hasMessageContaining("belongs to another user");
        assertThatThrownBy(new DataFolder(path)::redisUrl).hasMessageContaining("belongs to another user");
    }

    private String releasesUrl() {
        return "jdbc:h2:file:" + path.resolve("ledger") + ";AUTO_SERVER=TRUE";
    }

    private void assertNothingIsReadable() throws IOException {
        try (Stream<Path> entries = Files.list(path)) {
            assertThat(entries.filter(entry -> !Files.isSymbolicLink(entry)))
                    .isNotEmpty()
                    .allSatisfy(
                            entry -> assertThat(modeOf(entry)).as("%s", entry).endsWith("------"));
        }
    }

    private static Connection withAnOrder(String url) throws SQLException {
        Connection connection = DriverManager.getConnection(url);
        try (Statement sql = connection.createStatement()) {
            sql.execute("CREATE TABLE orders AS SELECT 'ann' AS buyer");
        }
        return connection;
    }

    private static int orders(Connection ledger) throws SQLException {
        try (Statement sql = ledger.createStatement();
                ResultSet count = sql.executeQuery("SELECT COUNT(*) FROM orders")) {
            count.next();
            return count.getInt(1);
        }
    }

    private static String modeOf(Path entry) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(entry, NOFOLLOW_LINKS));
    }

    private static void chmod(Path entry, String mode) throws IOException {
        Files.setPosixFilePermissions(entry, PosixFilePermissions.fromString(mode));
    }
}
