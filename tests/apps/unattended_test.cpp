// Runs the programs as a scheduler would, with the faults that only a whole process can meet.

#include <gmock/gmock.h>

#include "tests/apps/process.hpp"
#include "tests/io/batch/samples.hpp"
#include "tests/support/imaging.hpp"

namespace uvflow::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

class Unattended : public OnEachBackend {
 protected:
  void save_inputs(int count) const {
    fs::create_directory(folder / "in");
    // Long names fill the output's pipe sooner.
    for (int i = 0; i < count; ++i) {
      save_fits(folder / "in" / (std::string(200, 'a') + std::to_string(i)), weighted_planes(i));
    }
  }

  [[nodiscard]] static Words arguments(const std::string& output = "out") {
    return {"image", "in", "-o", output, "--device", GetParam(), "--threads", "2", "--psf"};
  }
  [[nodiscard]] static Words image(const std::string& output = "out") {
    return Words{built("uvflow")} + arguments(output);
  }
  Outcome run(const Words& words) { return Process(folder.path(), words).wait(); }

  void expect_right_outputs(const Words& options = {}) {
    ASSERT_EQ(run(image("right") + options + Words{"--resume"}).status, 0);
    expect_same_cubes(folder / "out", folder / "right");
  }

  ScratchFolder folder;
};

TEST_P(Unattended, ASignalStopsItCleanlyAndResumeCompletesIt) {
  save_inputs(160);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    fs::remove_all(folder / "out");
    Process process(folder.path(), image() + Words{"--resume", "--report", "run.json"});
    process.read_until("planes\n");
    process.send(signal);
    const Outcome outcome = process.wait();
    if (signal != SIGKILL) {
      EXPECT_EQ(outcome.status, 128 + signal);
      EXPECT_THAT(outcome.out,
                  testing::AllOf(HasSubstr("Wall time"), HasSubstr("left for --resume")));
      EXPECT_THAT(contents_of(folder / "run.json"), HasSubstr(R"("status": "stopped")"));
      EXPECT_THAT(names_in(folder / "out"), Not(testing::Contains(HasSubstr("partial"))));
    }
    EXPECT_EQ(run(image() + Words{"--resume", "--report", "run.json"}).status, 0);
    EXPECT_THAT(contents_of(folder / "run.json"), HasSubstr(R"("status": "skipped")"));
    expect_right_outputs();
  }
}

// A serial run downloads each image whole, and any other in pieces.
TEST_P(Unattended, LargeImagesAreWrittenRightAndWithRightChecksums) {
  fs::create_directory(folder / "in");
  EXPECT_EQ(run({built("uvflow"), "simulate", "in/a.fits", "--planes", "--weights", "--size",
                 "1500x1401", "--correlations", "2", "--sources", "2"})
                .status,
            0);
  EXPECT_EQ(run(image()).status, 0);
  EXPECT_THAT(run(image() + Words{"--resume"}).out, HasSubstr("skipped"));
  expect_right_outputs({"--streams", "1", "--buffers", "1"});
}

TEST_P(Unattended, TwoRunsShareAFolder) {
  save_inputs(30);
  Process first(folder.path(), image() + Words{"--resume", "-q"});
  EXPECT_EQ(run(image() + Words{"--resume", "-q"}).status, 0);
  EXPECT_EQ(first.wait().status, 0);
  expect_right_outputs();
}

TEST_P(Unattended, TwoPipelinesShareADevice) {
  save_inputs(9);
  Words words = image() + Words{"--report", "run.html", "--trace", "trace.json"};
  words[6] = GetParam() == "cpu" ? "cpu,cpu" : "cuda:0,0";
  EXPECT_THAT(run(words).out, HasSubstr("Worker 2"));
  EXPECT_THAT(contents_of(folder / "trace.json"), HasSubstr("2: stream 1"));
  expect_right_outputs();
}

TEST_P(Unattended, AFullDiskIsNamed) {
  save_inputs(3);
  fs::create_directory(folder / "out");
  const Words on_small_disk{
      "unshare",
      "-rm",
      "sh",
      "-c",
      R"(mount -t tmpfs -o size=60k none out && "$@"; s=$?; ls -A out; exit $s)",
      "sh"};
  if (run(on_small_disk + Words{"true"}).status != 0) GTEST_SKIP() << "cannot mount a small disk";
  const Outcome outcome = run(on_small_disk + image() + Words{"-q"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("partial")));
}

TEST_P(Unattended, ALimitOnFileSizesIsNamed) {
  save_inputs(1);
  const Outcome outcome = run(Words{"prlimit", "--fsize=8000"} + image());
  if (outcome.status == 127) GTEST_SKIP() << "prlimit is not installed";
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
  EXPECT_THAT(names_in(folder / "out"), testing::IsEmpty());
}

TEST_P(Unattended, AnUnwritableFolderIsRefused) {
  save_inputs(1);
  fs::create_directory(folder / "out");
  fs::permissions(folder / "out", fs::perms::owner_read | fs::perms::owner_exec);
  const Words as_user = geteuid() == 0 ? Words{"setpriv", "--bounding-set=-dac_override"} : Words{};
  if (run(as_user + Words{"test", "!", "-w", "out"}).status != 0)
    GTEST_SKIP() << "root cannot be kept out";
  const Outcome outcome = run(as_user + image());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write to the folder out: Permission denied"));
}

TEST_P(Unattended, OversizedJobsAreRefusedUnderCapsOnMemoryAndTime) {
  const Words capped{"prlimit", "--as=1500000000", "--cpu=20"};
  // Neither CUDA nor a sanitizer can start in so little address space.
  if (GetParam() != "cpu" || run(capped + Words{built("uvflow"), "--version"}).status != 0) {
    GTEST_SKIP() << "cannot run under a cap";
  }
  save_inputs(1);
  // Threads are refused first, since each takes a stack.
  for (int megabytes = 64; megabytes < 400; megabytes += 24) {
    const Words cap{"prlimit", "--as=" + std::to_string(megabytes << 20)};
    if (run(cap + Words{built("uvflow"), "--version"}).status != 0) continue;  // too little to load
    const Outcome tight = run(cap + image("tight") + Words{"--overwrite"});
    EXPECT_TRUE(tight.status == 0 || tight.err.find("memory") != std::string::npos) << tight.err;
    EXPECT_NE(tight.status, -1);
  }
  two_band_observation().save(folder / "in/large.uvfits");
  save(folder / "in/endless.fits", "SIMPLE  =                    T");
  fs::resize_file(folder / "in/endless.fits", std::uint64_t{1} << 36);
  const Outcome outcome = run(capped + image() + Words{"--size", "20000"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("endless.fits: a header is past the limit"));
  EXPECT_THAT(outcome.err, testing::ContainsRegex("large.uvfits: .*host memory"));
  EXPECT_EQ(names_in(folder / "out").size(), 2U);
}

TEST_P(Unattended, NamesStayText) {
  fs::create_directory(folder / "in");
  UvfitsBuilder file = two_band_observation();
  file.sources = {{1, "</script>\x1b[2J", 24, 33}, {2, "/../../x'\"", 200, -5}};
  for (std::size_t i = 0; i < file.rows.size(); ++i) file.rows[i].source = 1 + i % 2;
  file.save(folder / "in/<img src=x>\x1b\n\xff.uvfits");
  const Outcome outcome = run(image() + Words{"--report", "run.html", "--report", "run.json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("in", "out", "run.html", "run.json"));
  EXPECT_EQ(names_in(folder / "out").size(), 4U);
  EXPECT_THAT(contents_of(folder / "run.html"), Not(HasSubstr("<img src=x>")));
  const std::string header = contents_of(folder / "out" / *names_in(folder / "out").begin());
  for (const std::string& text :
       {outcome.out, contents_of(folder / "run.json"), header.substr(0, 5760)}) {
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
  }
}

UVFLOW_ON_EACH_BACKEND(Unattended);

class Ranks : public Unattended {
 protected:
  void SetUp() override {
    Unattended::SetUp();
    if (!fs::exists(built("uvflow-mpi"))) GTEST_SKIP() << "uvflow-mpi was not built";
    if (run({"mpirun", "--version"}).out.find("Open MPI") == std::string::npos) {
      GTEST_SKIP() << "Open MPI is not installed";
    }
  }

  // Through shared memory and loopback alone.
  static Words on_ranks(int count) {
    return {"env",
            "OMPI_MCA_pml=ob1",
            "OMPI_MCA_btl=self,vader",
            "OMPI_MCA_oob_tcp_if_include=lo",
            "OMPI_MCA_plm=isolated",
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "-n",
            std::to_string(count)};
  }
  static Words mpi_image() { return Words{built("uvflow-mpi")} + arguments(); }
};

TEST_P(Ranks, ShareFilesAndWriteOneReport) {
  save_inputs(12);
  save(folder / "bad.fits", "");
  const Outcome outcome =
      run(on_ranks(3) + mpi_image() + Words{"bad.fits", "--report", "run.json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("bad.fits: the file is empty"));
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("Worker 3"), HasSubstr("1 of 13 failed")));
  EXPECT_THAT(contents_of(folder / "run.json"), HasSubstr("a11-psf.fits"));
  expect_right_outputs();
}

TEST_P(Ranks, ShareThePlanesOfFewerFiles) {
  save_inputs(1);
  two_band_observation().save(folder / "in/v.uvfits");
  const Words cube{"--channels-out", "all"};
  const Outcome outcome = run(on_ranks(3) + mpi_image() + cube);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_right_outputs(cube);
  EXPECT_THAT(run(image() + cube + Words{"--resume"}).out, HasSubstr("2 of 2 skipped"));
}

TEST_P(Ranks, RefuseABadCommandOnce) {
  const Outcome outcome = run(on_ranks(2) + mpi_image() + Words{"--scale", "2"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("--scale"));
  EXPECT_EQ(outcome.err.find("--scale"), outcome.err.rfind("--scale"));
}

TEST_P(Ranks, ResumeAfterOneIsStoppedOrKilled) {
  save_inputs(160);
  const Words noting_id{":", "-n", "1", "sh", "-c", R"(echo $$ > id; exec "$@")", "sh"};
  for (const int signal : {SIGTERM, SIGKILL}) {
    fs::remove_all(folder / "out");
    Process process(folder.path(), on_ranks(1) + mpi_image() + noting_id + mpi_image());
    process.read_until("planes\n");
    kill(std::stoi(contents_of(folder / "id")), signal);
    const Outcome outcome = process.wait();
    if (signal == SIGTERM) {
      EXPECT_THAT(outcome.out, HasSubstr("Wall time"));
    }
    EXPECT_EQ(run(on_ranks(2) + mpi_image() + Words{"--resume"}).status, 0);
    expect_right_outputs();
  }
}

UVFLOW_ON_EACH_BACKEND(Ranks);

}  // namespace
}  // namespace uvflow::test
