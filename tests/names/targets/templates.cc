// A std::thread that reaches a condition variable through templates and a lambda.
#include "target.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace app
{
template <class T> struct Queue {
	std::mutex mutex;
	std::condition_variable filled;

	FRAME void take(std::map<std::string, T> &)
	{
		std::unique_lock<std::mutex> lock(mutex);

		ready();
		filled.wait_for(lock, std::chrono::seconds(LIFETIME_S), [] { return false; });
	}
};

template <class F> FRAME void invoke_job(F job)
{
	job();
	NO_TAIL_CALL();
}

struct Worker {
	FRAME static void run()
	{
		Queue<int> queue;
		std::map<std::string, int> items;

		invoke_job(std::function<void()>([&]() FRAME {
			queue.take(items);
			NO_TAIL_CALL();
		}));
		NO_TAIL_CALL();
	}
};
} // namespace app

int main()
{
	std::thread(app::Worker::run).join();
}
