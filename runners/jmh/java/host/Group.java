package perfnb;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/** The process group of this JVM, which its forks and their children share. */
final class Group {
    private Group() {}

    /** Reports whether this JVM is known to be the group's only process. That needs Linux. */
    static boolean isAlone() {
        File proc = new File("/proc");
        String own = of(new File(proc, "self"));
        File[] entries = proc.listFiles();
        if (own == null || entries == null) {
            return false;
        }
        int members = 0;
        for (File entry : entries) {
            if (Character.isDigit(entry.getName().charAt(0)) && own.equals(of(entry))) {
                members++;
            }
        }
        return members == 1;
    }

    /** Returns a process's group from "pid (name) state parent group ...", or null if it is gone. */
    private static String of(File process) {
        try {
            String stat = new String(Files.readAllBytes(new File(process, "stat").toPath()), StandardCharsets.ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 1).trim().split(" ", 4);
            return fields.length == 4 ? fields[2] : null;
        } catch (IOException e) {
            return null;
        }
    }
}
